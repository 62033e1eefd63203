_base_ = ["../ilod/ilod_oppd.py"]

distillation_hook = dict(losses=dict(rpn=dict(type="RPNLoss"), features=dict(type="FeatureMapLoss")))

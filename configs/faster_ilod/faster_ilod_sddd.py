_base_ = ["../ilod/ilod_sddd.py"]

distillation_hook = dict(losses=dict(rpn=dict(type="RPNLoss"), features=dict(type="FeatureMapLoss")))

_base_ = ["../ilod/ilod_sddd_small.py"]

distillation_hook = dict(losses=dict(rpn=dict(type="RPNLoss"), features=dict(type="FeatureMapLoss")))

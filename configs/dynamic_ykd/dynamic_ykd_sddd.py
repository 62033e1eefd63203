_base_ = ["../faster_ilod/faster_ilod_sddd.py"]

model = dict(detector=dict(backbone=dict(type="mmagricl.GrowBranchResNet")))
distillation_hook = dict(teacher=dict(head_only=True), losses=dict(features=None))

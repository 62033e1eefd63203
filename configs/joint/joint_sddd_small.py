_base_ = ["../finetune/finetune_sddd_small.py"]

scenario = dict(steps="joint")

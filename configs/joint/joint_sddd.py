_base_ = ["../finetune/finetune_sddd.py"]

scenario = dict(steps="joint")

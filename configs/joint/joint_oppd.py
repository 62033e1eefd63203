_base_ = ["../finetune/finetune_oppd.py"]

scenario = dict(steps="joint")

_base_ = ["../finetune/finetune_sddd_small.py", "../_base_/parts/replay.py"]

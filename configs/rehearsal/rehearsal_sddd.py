_base_ = ["../finetune/finetune_sddd.py", "../_base_/parts/replay.py"]

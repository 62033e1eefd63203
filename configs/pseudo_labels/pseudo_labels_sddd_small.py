_base_ = ["../finetune/finetune_sddd_small.py", "../_base_/parts/pseudo_labels.py"]

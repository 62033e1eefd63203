_base_ = ["../finetune/finetune_oppd.py", "../_base_/parts/roi_distillation.py"]

_base_ = ["../finetune/finetune_sddd_small.py", "../_base_/parts/roi_distillation.py"]

# The small RPN offers 64 proposals.
distillation_hook = dict(teacher=dict(rois=32, best_proposals=64))

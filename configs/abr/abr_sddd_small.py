_base_ = ["../mma/mma_sddd_small.py", "../_base_/parts/box_replay.py"]

distillation_hook = dict(losses=dict(rpn=None, attention=dict(type="AttentiveRoILoss", weight=[(1, 1.0), (10, 0.5)])))

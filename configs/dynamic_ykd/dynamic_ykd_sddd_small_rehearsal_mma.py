_base_ = ["./dynamic_ykd_sddd_small_rehearsal.py"]

model = dict(detector=dict(roi_head=dict(bbox_head=dict(loss_cls=dict(type="mmagricl.UnbiasedCrossEntropy")))))
distillation_hook = dict(losses=dict(logits=dict(type="UnbiasedLogitLoss")))

_base_ = ["../faster_ilod/faster_ilod_sddd_small.py"]

model = dict(detector=dict(roi_head=dict(bbox_head=dict(loss_cls=dict(type="mmagricl.UnbiasedCrossEntropy")))))
# Each weight is (least number of new classes, weight).
distillation_hook = dict(
    losses=dict(
        logits=dict(type="UnbiasedLogitLoss", weight=[(1, 1.0), (5, 0.5), (10, 0.1)]),
        boxes=dict(weight=[(1, 1.0), (5, 0.5), (10, 0.1)]),
        features=None,
    )
)

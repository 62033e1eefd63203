distillation_hook = dict(
    type="DistillationHook",
    teacher=dict(rois=64, best_proposals=128),
    losses=dict(logits=dict(type="RoILogitLoss"), boxes=dict(type="RoIBoxLoss")),
)

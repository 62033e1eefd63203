_base_ = ["./er.py"]

distillation_hook = dict(
    type="DistillationHook",
    teacher=dict(on_memory=True),
    losses=dict(
        count=dict(type="CountChangeLoss", weight=0.1),
        attention=dict(type="SpatialAttentionLoss", weight=0.1),
        query=dict(type="QueryTokenLoss", weight=0.1),
    ),
)

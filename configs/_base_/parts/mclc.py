memory_hook = dict(
    type="MemoryBufferHook",
    capacity=80,
    batch_size=8,
    max_side=448,
    selector=dict(type="UncertaintyDiversity"),
    losses=dict(input=dict(type="InputReplayLoss", weight=0.7), feature=dict(type="FeatureReplayLoss", weight=0.3)),
)
distillation_hook = dict(
    type="DistillationHook",
    losses=dict(feature=dict(type="FusedFeatureLoss", weight=0.05), count=dict(type="CountChangeLoss", weight=0.05)),
)

memory_hook = dict(
    type="MemoryBufferHook",
    capacity=80,
    batch_size=8,
    max_side=448,
    selector=dict(type="Reservoir"),
    losses=dict(input=dict(type="InputReplayLoss")),
)

memory_hook = dict(
    type="MemoryBufferHook", capacity=80, max_side=448, selector=dict(type="RandomBalanced", per_name=10)
)
gradient_hook = dict(type="GEMHook")

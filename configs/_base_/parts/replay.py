# Image rehearsal: stored images of each old class join every batch.
memory_hook = dict(type="MemoryBufferHook", capacity=140, batch_size=2, selector=dict(type="RandomBalanced"))

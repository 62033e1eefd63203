# ABR's replay: stored crops are pasted into the new images.
memory_hook = dict(
    type="MemoryBufferHook",
    capacity=2000,
    selector=dict(type="BoxPrototypes"),
    transform=dict(type="PasteStoredBoxes"),
)

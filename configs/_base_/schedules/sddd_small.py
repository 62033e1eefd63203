train_dataloader = dict(
    batch_size=8,
    pipeline=[dict(type="mmdet.RandomFlip", prob=0.75, direction=["horizontal", "vertical", "diagonal"])],
)
train_cfg = dict(epochs=6)
optim_wrapper = dict(optimizer=dict(type="AdamW", lr=3e-4, weight_decay=0.05, fused=True))
param_scheduler = [
    dict(type="LinearLR", start_factor=0.05, end=0.1),
    dict(type="CosineAnnealingLR", begin=0.1),
]
later_steps = dict(
    train_dataloader=dict(batch_size=4),
    train_cfg=dict(epochs=0, iters_per_class=150),
    optim_wrapper=dict(optimizer=dict(lr=1e-4)),
)

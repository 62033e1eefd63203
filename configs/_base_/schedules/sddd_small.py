train_dataloader = dict(
    batch_size=8,
    pipeline=[dict(type="mmdet.RandomFlip", prob=0.75, direction=["horizontal", "vertical", "diagonal"])],
)
train_cfg = dict(epochs=5, min_iters=600)
optim_wrapper = dict(
    optimizer=dict(type="AdamW", lr=1.5e-3, weight_decay=0.05, fused=True),
    paramwise_cfg=dict(custom_keys=dict(backbone=dict(lr_mult=0.15))),
)
param_scheduler = [
    dict(type="LinearLR", start_factor=0.05, end=0.1),
    dict(type="CosineAnnealingLR", begin=0.1),
]
later_steps = dict(
    train_dataloader=dict(batch_size=4),
    train_cfg=dict(epochs=0, min_iters=1, iters_per_class=150),
    optim_wrapper=dict(optimizer=dict(lr=1.5e-4)),
)

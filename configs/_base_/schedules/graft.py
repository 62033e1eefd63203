train_dataloader = dict(batch_size=8)
train_cfg = dict(epochs=8, min_iters=250)
optim_wrapper = dict(optimizer=dict(type="AdamW", lr=1e-3, weight_decay=0.05, fused=True))
param_scheduler = [
    dict(type="LinearLR", start_factor=0.04, end=0.1),
    dict(type="CosineAnnealingLR", begin=0.1),
]

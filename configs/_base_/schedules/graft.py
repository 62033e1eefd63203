train_dataloader = dict(batch_size=8)
train_cfg = dict(epochs=9, min_iters=300)
optim_wrapper = dict(optimizer=dict(type="AdamW", lr=2e-3, betas=(0.9, 0.95), weight_decay=0.05, fused=True))
param_scheduler = [
    dict(type="LinearLR", start_factor=0.04, end=0.1),
    dict(type="CosineAnnealingLR", begin=0.1),
]

train_dataloader = dict(batch_size=8)
train_cfg = dict(iters_per_class=200)
optim_wrapper = dict(optimizer=dict(type="Adam", lr=1e-3, fused=True))
param_scheduler = [
    dict(type="LinearLR", start_factor=0.04, end=0.1),
    dict(type="CosineAnnealingLR", begin=0.1),
]

train_dataloader = dict(batch_size=8)
train_cfg = dict(epochs=7, iters_per_class=25, min_iters=600)
# A later branch starts from an earlier one.
later_steps = dict(train_cfg=dict(min_iters=200))
optim_wrapper = dict(optimizer=dict(type="MuonAdamW", lr=8e-3, betas=(0.9, 0.95), weight_decay=0.05, fused=True))
param_scheduler = [
    dict(type="LinearLR", start_factor=0.04, end=0.1),
    dict(type="CosineAnnealingLR", begin=0.1),
]

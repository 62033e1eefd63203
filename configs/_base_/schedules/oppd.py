_base_ = ["./paper_sgd.py"]

train_cfg = dict(iters=50000)
param_scheduler = [
    dict(type="LinearLR", start_factor=1 / 3, end=500),
    dict(type="MultiStepLR", milestones=[48000, 49000]),
]
later_steps = dict(
    train_cfg=dict(iters=10000),
    optim_wrapper=dict(optimizer=dict(lr=1e-3)),
    param_scheduler=[
        dict(type="LinearLR", start_factor=1 / 3, end=500),
        dict(type="MultiStepLR", milestones=[0.9]),
    ],
)

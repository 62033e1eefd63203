_base_ = ["./paper_sgd.py"]

train_cfg = dict(iters=10000)
param_scheduler = [
    dict(type="LinearLR", start_factor=1 / 3, end=500),
    dict(type="MultiStepLR", milestones=[8000, 9500]),
]
later_steps = dict(
    train_cfg=dict(iters=0, iters_per_class=2500),
    optim_wrapper=dict(optimizer=dict(lr=1e-4)),
    param_scheduler=[
        dict(type="LinearLR", start_factor=1 / 3, end=500),
        dict(type="MultiStepLR", milestones=[0.9]),
    ],
)

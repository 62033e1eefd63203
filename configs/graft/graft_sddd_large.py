# DINOv2-B, twice the training, and each branch reads the map in four views.
_base_ = ["./graft_sddd.py"]

model = dict(
    trunk=dict(name="vit_base_patch14_dinov2", weights="timm://vit_base_patch14_dinov2.lvd142m"),
    arbiter=dict(softening=3.0),
    test_turns=(0, 3, 5, 6),
)
train_cfg = dict(epochs=15, min_iters=1000)
later_steps = dict(train_cfg=dict(min_iters=400))
optim_wrapper = dict(optimizer=dict(lr=6e-3))

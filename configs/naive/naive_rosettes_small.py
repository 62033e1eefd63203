_base_ = [
    "../_base_/runtime.py",
    "../_base_/scenarios/rosettes.py",
    "../_base_/models/mclc_r18.py",
    "../_base_/schedules/mclc_small.py",
]

# Three encoders and eight tasks: smaller images, and up to layer2.
model = dict(
    size=64,
    test_views=1,
    encoder=dict(num_stages=2, strides=(1, 2), dilations=(1, 1), out_indices=(1,)),
    neck=dict(in_channels=128),
)
train_cfg = dict(iters_per_class=100)

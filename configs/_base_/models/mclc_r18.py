# A reduced network that two CPU cores can train: ResNet-18 up to layer3, with a frozen stem.
_base_ = ["./mclc_r50.py"]

model = dict(
    size=160,
    test_views=4,
    encoder=dict(
        depth=18,
        num_stages=3,
        strides=(1, 2, 2),
        dilations=(1, 1, 1),
        out_indices=(2,),
        frozen_stages=1,
        init_cfg=dict(checkpoint="timm://resnet18.tv_in1k"),
    ),
    neck=dict(in_channels=256, width=256, dropout=0.1),
    head=dict(hidden=128, dropout=0.1),
    jitter=0,
)

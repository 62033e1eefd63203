model = dict(
    type="FusionCounter",
    size=224,
    sensors=dict(rgb=dict(), depth=dict(zero_is_missing=True), thermal=dict()),
    encoder=dict(
        type="mmpretrain.ResNet",
        depth=50,
        init_cfg=dict(type="Pretrained", checkpoint="timm://resnet50.tv_in1k"),
    ),
    neck=dict(type="GatedCrossAttention", in_channels=2048, width=512),
    head=dict(type="CountHead"),
)

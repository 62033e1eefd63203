# The paper's detector, with torchvision's ImageNet weights in place of the Caffe ones.
_base_ = ["./faster_rcnn_common.py"]

_weights = dict(type="Pretrained", checkpoint="timm://resnet50.tv_in1k")
model = dict(
    scale=(1333, 800),
    detector=dict(
        backbone=dict(
            depth=50,
            num_stages=3,
            strides=(1, 2, 2),
            dilations=(1, 1, 1),
            out_indices=(2,),
            init_cfg=_weights,
        ),
        rpn_head=dict(
            in_channels=1024,
            feat_channels=1024,
            anchor_generator=dict(scales=[2, 4, 8, 16, 32], strides=[16]),
        ),
        roi_head=dict(
            shared_head=dict(
                type="ResLayer", depth=50, norm_cfg=dict(type="BN", requires_grad=False), init_cfg=_weights
            ),
            bbox_roi_extractor=dict(out_channels=1024, featmap_strides=[16]),
            # layer4 halves RoIAlign's 7 by 7 cells.
            bbox_head=dict(type="BBoxHead", with_avg_pool=True, roi_feat_size=4, in_channels=2048),
        ),
    ),
)
del _weights

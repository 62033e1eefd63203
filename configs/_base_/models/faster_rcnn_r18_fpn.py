# A reduced detector that two CPU cores can train.
_base_ = ["./faster_rcnn_common.py"]

model = dict(
    scale=(320, 192),
    detector=dict(
        backbone=dict(
            depth=18,
            out_indices=(1, 2, 3),
            init_cfg=dict(type="Pretrained", checkpoint="timm://resnet18.tv_in1k"),
        ),
        neck=dict(type="FPN", in_channels=[128, 256, 512], out_channels=64, num_outs=3),
        rpn_head=dict(in_channels=64, feat_channels=64, anchor_generator=dict(scales=[4], strides=[8, 16, 32])),
        roi_head=dict(
            bbox_roi_extractor=dict(out_channels=64, featmap_strides=[8, 16, 32], finest_scale=32),
            bbox_head=dict(type="Shared2FCBBoxHead", in_channels=64, fc_out_channels=256, loss_bbox=dict(beta=0.1)),
        ),
        train_cfg=dict(
            rpn=dict(allowed_border=-1, sampler=dict(num=128)),
            rpn_proposal=dict(nms_pre=150, max_per_img=100),
            rcnn=dict(sampler=dict(num=64, pos_fraction=0.4)),
        ),
        test_cfg=dict(rpn=dict(nms_pre=100, max_per_img=64), rcnn=dict(score_thr=0.01, nms=dict(iou_threshold=0.5))),
    ),
)

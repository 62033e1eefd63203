# What the paper's detector and the small one share. The number of classes follows the scenario.
model = dict(
    type="IncrementalDetector",
    detector=dict(
        _scope_="mmdet",
        type="FasterRCNN",
        data_preprocessor=dict(
            type="DetDataPreprocessor",
            mean=[123.675, 116.28, 103.53],
            std=[58.395, 57.12, 57.375],
            bgr_to_rgb=True,
            pad_size_divisor=32,
        ),
        backbone=dict(type="ResNet", frozen_stages=1, norm_cfg=dict(type="BN", requires_grad=False), norm_eval=True),
        rpn_head=dict(
            type="RPNHead",
            anchor_generator=dict(type="AnchorGenerator", ratios=[0.5, 1.0, 2.0]),
            bbox_coder=dict(type="DeltaXYWHBBoxCoder"),
            loss_cls=dict(type="CrossEntropyLoss", use_sigmoid=True),
            loss_bbox=dict(type="SmoothL1Loss", beta=1 / 9),
        ),
        roi_head=dict(
            type="StandardRoIHead",
            bbox_roi_extractor=dict(
                type="mmagricl.GatherRoIExtractor",
                roi_layer=dict(type="RoIAlign", output_size=7, sampling_ratio=2),
            ),
            bbox_head=dict(
                bbox_coder=dict(type="DeltaXYWHBBoxCoder", target_stds=[0.1, 0.1, 0.2, 0.2]),
                loss_cls=dict(type="CrossEntropyLoss"),
                loss_bbox=dict(type="SmoothL1Loss", beta=1.0),
            ),
        ),
        train_cfg=dict(
            rpn=dict(
                assigner=dict(
                    type="MaxIoUAssigner",
                    pos_iou_thr=0.7,
                    neg_iou_thr=0.3,
                    min_pos_iou=0.3,
                    ignore_iof_thr=0.5,
                ),
                sampler=dict(type="RandomSampler", num=256, pos_fraction=0.5, add_gt_as_proposals=False),
                allowed_border=0,
                pos_weight=-1,
            ),
            rpn_proposal=dict(
                nms_pre=12000, max_per_img=2000, nms=dict(type="nms", iou_threshold=0.7), min_bbox_size=0
            ),
            rcnn=dict(
                assigner=dict(
                    type="MaxIoUAssigner",
                    pos_iou_thr=0.5,
                    neg_iou_thr=0.5,
                    match_low_quality=False,
                    ignore_iof_thr=0.5,
                ),
                sampler=dict(type="RandomSampler", num=512, pos_fraction=0.25),
                pos_weight=-1,
            ),
        ),
        test_cfg=dict(
            rpn=dict(nms_pre=6000, max_per_img=1000, nms=dict(type="nms", iou_threshold=0.7), min_bbox_size=0),
            rcnn=dict(score_thr=0.05, nms=dict(type="nms", iou_threshold=0.3), max_per_img=100),
        ),
    ),
)

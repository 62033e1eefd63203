train_dataloader = dict(batch_size=4, num_workers=2, pipeline=[dict(type="mmdet.RandomFlip", prob=0.5)])
optim_wrapper = dict(
    optimizer=dict(type="SGD", lr=0.005, momentum=0.9, weight_decay=1e-4),
    paramwise_cfg=dict(bias_lr_mult=2, bias_decay_mult=0),
)

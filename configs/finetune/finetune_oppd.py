_base_ = [
    "../_base_/runtime.py",
    "../_base_/scenarios/oppd.py",
    "../_base_/models/faster_rcnn_r50_c4.py",
    "../_base_/schedules/oppd.py",
]

model = dict(detector=dict(test_cfg=dict(rcnn=dict(max_per_img=1000))))

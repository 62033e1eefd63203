_base_ = [
    "../_base_/runtime.py",
    "../_base_/scenarios/sddd.py",
    "../_base_/models/faster_rcnn_r50_c4.py",
    "../_base_/schedules/sddd.py",
]

_base_ = [
    "../_base_/runtime.py",
    "../_base_/scenarios/leaves.py",
    "../_base_/models/mclc_r18.py",
    "../_base_/schedules/mclc_small.py",
]

model = dict(sensors=dict(depth=None, thermal=None))

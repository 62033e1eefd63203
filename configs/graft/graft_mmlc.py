_base_ = [
    "../_base_/runtime.py",
    "../_base_/scenarios/mmlc.py",
    "../_base_/models/graft_counter.py",
    "../_base_/schedules/graft_counter.py",
]

model = dict(sensors=dict(depth=dict(zero_is_missing=True), thermal=dict()))

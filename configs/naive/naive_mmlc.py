_base_ = [
    "../_base_/runtime.py",
    "../_base_/scenarios/mmlc.py",
    "../_base_/models/mclc_r50.py",
    "../_base_/schedules/mclc.py",
]

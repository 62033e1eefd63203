_base_ = [
    "../_base_/runtime.py",
    "../_base_/scenarios/msu_pid.py",
    "../_base_/models/mclc_r50.py",
    "../_base_/schedules/mclc.py",
]

model = dict(sensors=dict(depth=None, thermal=None, ir=dict(), fmp=dict()))

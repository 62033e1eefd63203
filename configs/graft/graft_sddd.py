_base_ = [
    "../_base_/runtime.py",
    "../_base_/scenarios/sddd.py",
    "../_base_/models/graft_detector.py",
    "../_base_/schedules/graft.py",
]

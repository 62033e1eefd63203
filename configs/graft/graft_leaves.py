_base_ = [
    "../_base_/runtime.py",
    "../_base_/scenarios/leaves.py",
    "../_base_/models/graft_counter.py",
    "../_base_/schedules/graft_counter.py",
]

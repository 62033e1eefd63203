_base_ = [
    "../_base_/runtime.py",
    "../_base_/scenarios/leaves.py",
    "../_base_/models/graft_counter.py",
    "../_base_/schedules/graft.py",
]

train_cfg = dict(epochs=4, min_iters=300)

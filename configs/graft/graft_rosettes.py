_base_ = [
    "../_base_/runtime.py",
    "../_base_/scenarios/rosettes.py",
    "../_base_/models/graft_counter.py",
    "../_base_/schedules/graft_counter.py",
]

# The drawn images are 96 pixels wide.
model = dict(trunk=dict(size=112), sensors=dict(depth=dict(zero_is_missing=True), thermal=dict()), view_budget=200)
train_cfg = dict(epochs=4, min_iters=300)
optim_wrapper = dict(optimizer=dict(lr=2e-3))

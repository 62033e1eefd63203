# The later steps as the authors' code runs 6-1; the paper states 2,500 iterations at 0.0001.
_base_ = ["./ilod_sddd.py"]

scenario = dict(steps="6-1")
later_steps = dict(train_cfg=dict(iters_per_class=5000), optim_wrapper=dict(optimizer=dict(lr=1e-3)))

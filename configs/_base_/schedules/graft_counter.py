_base_ = ["./graft.py"]

train_cfg = dict(epochs=8, iters_per_class=0, min_iters=1000)
later_steps = None
# Muon's faster fit only overfits a crop of fifty images.
optim_wrapper = dict(optimizer=dict(type="AdamW", lr=5e-4, betas=(0.9, 0.999)))

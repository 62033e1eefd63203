_base_ = ["./graft.py"]

train_cfg = dict(epochs=8, min_iters=1000)
optim_wrapper = dict(optimizer=dict(lr=5e-4, betas=(0.9, 0.999)))

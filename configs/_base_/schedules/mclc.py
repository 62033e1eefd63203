train_dataloader = dict(batch_size=8)
train_cfg = dict(epochs=30)
optim_wrapper = dict(optimizer=dict(type="Adam", lr=1e-4, fused=True))

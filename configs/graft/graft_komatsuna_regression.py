_base_ = ["./graft_komatsuna_density.py"]

model = dict(branch=dict(type="RegressionBranch"))
optim_wrapper = dict(optimizer=dict(lr=2e-3))

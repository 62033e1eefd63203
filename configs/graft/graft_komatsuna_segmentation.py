_base_ = ["./graft_komatsuna_density.py"]

model = dict(branch=dict(type="SegmentationBranch", dilations=(1, 2)))
optim_wrapper = dict(optimizer=dict(lr=2e-3))

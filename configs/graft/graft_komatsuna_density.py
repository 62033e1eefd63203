# One of four ways to count, on one crop and the same frozen trunk.
_base_ = ["./graft_leaves.py"]

scenario = dict(order=["komatsuna"])

_base_ = ["./graft_sddd.py"]

model = dict(arbiter=None)

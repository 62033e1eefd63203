# The same trunk under one head that every step fine-tunes.
_base_ = ["./graft_sddd.py"]

model = dict(keep_branches=False, arbiter=None)

_base_ = ["../naive/naive_leaves_small.py"]

scenario = dict(steps="joint")

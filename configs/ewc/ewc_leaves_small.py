_base_ = ["../naive/naive_leaves_small.py", "../_base_/parts/ewc.py"]

penalty_hook = dict(weight=100.0, most_samples=64)

_base_ = ["../naive/naive_leaves_small.py", "../_base_/parts/mclc.py"]

# With few iterations, the paper's 0.05 holds the counts too near the previous crop's.
distillation_hook = dict(losses=dict(feature=dict(weight=0.005), count=dict(weight=0.005)))

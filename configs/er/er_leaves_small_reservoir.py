_base_ = ["../naive/naive_leaves_small.py", "../_base_/parts/er.py"]

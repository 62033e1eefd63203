_base_ = ["../naive/naive_mmlc.py"]

scenario = dict(cumulative=True)

# Synthetic plants with MMLC's tasks, drawn by data_prep/drawn.py.
_base_ = ["./mmlc.py"]

scenario = dict(data_root="data/rosettes")

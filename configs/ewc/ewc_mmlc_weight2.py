_base_ = ["./ewc_mmlc.py"]

penalty_hook = dict(weight=2.0)

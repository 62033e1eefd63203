_base_ = ["./er_mmlc.py"]

memory_hook = dict(capacity=30)

_base_ = ["./mclc_mmlc.py"]

memory_hook = dict(capacity=40)

_base_ = ["../naive/naive_mmlc.py", "../_base_/parts/derpp.py"]

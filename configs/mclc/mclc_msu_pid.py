_base_ = ["../naive/naive_msu_pid.py", "../_base_/parts/mclc.py"]

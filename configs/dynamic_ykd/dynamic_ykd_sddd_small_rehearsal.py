_base_ = ["./dynamic_ykd_sddd_small.py", "../_base_/parts/replay.py"]

_base_ = ["./dynamic_ykd_sddd.py", "../_base_/parts/replay.py"]

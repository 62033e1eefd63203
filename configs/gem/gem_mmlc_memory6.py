_base_ = ["./gem_mmlc.py"]

memory_hook = dict(selector=dict(per_name=6))

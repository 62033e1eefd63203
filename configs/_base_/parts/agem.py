_base_ = ["./gem.py"]

gradient_hook = dict(type="AGEMHook")

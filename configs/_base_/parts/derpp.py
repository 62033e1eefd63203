_base_ = ["./er.py"]

memory_hook = dict(losses=dict(input=dict(weight=0.5), output=dict(type="OutputReplayLoss", weight=0.5, draw=1)))

# The paper as written, where the default departs from it. Each option also works alone.
_base_ = ["./mclc_mmlc.py"]

model = dict(neck=dict(residual=False, gated=False), one_pass=False)
memory_hook = dict(selector=dict(balanced=False, greedy=False, refresh=False))
distillation_hook = dict(losses=dict(feature=dict(summed=True)))

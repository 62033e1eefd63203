runner_type = "TaskSequenceRunner"
default_scope = "mmagricl"
randomness = dict(seed=42)
precision = "auto"

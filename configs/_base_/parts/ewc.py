penalty_hook = dict(type="EWCHook", weight=1.0)

# Seven strawberry diseases. data_root is the download as it is, or what data_prep/sddd.py makes of it.
scenario = dict(type="ClassIncremental", data_root="data/sddd", steps="3-1")

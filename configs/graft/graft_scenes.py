# Drawn scenes with several classes in each image, from data_prep/drawn.py.
_base_ = ["./graft_sddd.py"]

scenario = dict(data_root="data/scenes", steps="1-1")
# The drawn images are 224 pixels wide.
model = dict(trunk=dict(size=224))

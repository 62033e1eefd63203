_base_ = ["../naive/naive_rosettes_small.py"]

scenario = dict(steps="joint")

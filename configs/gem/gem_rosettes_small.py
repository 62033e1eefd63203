_base_ = ["../naive/naive_rosettes_small.py", "../_base_/parts/gem.py"]

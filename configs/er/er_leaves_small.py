_base_ = ["./er_leaves_small_reservoir.py"]

# A reservoir would leave the two small crops three or four images each.
memory_hook = dict(selector=dict(type="RandomBalanced"))

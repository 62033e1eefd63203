# 47 species of weed seedlings, as data_prep/oppd.py writes them. Hundreds may share an image.
scenario = dict(type="ClassIncremental", data_root="data/oppd", steps="42-5")
evaluator = dict(type="DetectionMetric", max_detections=1000)

_base_ = ["./mclc_mmlc.py"]

model = dict(neck=dict(type="TransformerFusion"))

# Beyond the paper: training hides sensors, so that a sample may lack one.
_base_ = ["./mclc_mmlc.py"]

model = dict(sensor_dropout=0.15)

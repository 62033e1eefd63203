_base_ = ["./mclc_mmlc.py"]

scenario = dict(
    order=[
        "capsicum_morning",
        "cucumber_morning",
        "zucchini_morning",
        "cauliflower_morning",
        "capsicum_evening",
        "cucumber_evening",
        "zucchini_evening",
        "cauliflower_evening",
    ]
)

_base_ = ["./mclc_mmlc.py"]

scenario = dict(
    order=[
        "capsicum_morning",
        "cucumber_evening",
        "zucchini_morning",
        "cauliflower_evening",
        "cucumber_morning",
        "capsicum_evening",
        "cauliflower_morning",
        "zucchini_evening",
    ]
)

# Four crops at two times of day, in the order CS1, as data_prep/mmlc.py writes them.
scenario = dict(
    type="DomainIncremental",
    data_root="data/mmlc",
    by=("crop", "time"),
    order=[
        "capsicum_morning",
        "capsicum_evening",
        "cucumber_morning",
        "cucumber_evening",
        "zucchini_morning",
        "zucchini_evening",
        "cauliflower_morning",
        "cauliflower_evening",
    ],
)

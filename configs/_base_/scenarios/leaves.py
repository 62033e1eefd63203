# The leaves benchmark: four crops, RGB only.
scenario = dict(
    type="DomainIncremental",
    data_root="data/leaves",
    by="crop",
    order=["komatsuna", "maize", "agapanthus", "fatsia"],
)

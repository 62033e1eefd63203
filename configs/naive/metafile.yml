Collections:
  - Name: Naive
    README: configs/naive/README.md
Models:
  - {Name: naive_leaves_small, In Collection: Naive, Config: configs/naive/naive_leaves_small.py}
  - {Name: naive_mmlc, In Collection: Naive, Config: configs/naive/naive_mmlc.py}
  - {Name: naive_msu_pid, In Collection: Naive, Config: configs/naive/naive_msu_pid.py}
  - {Name: naive_rosettes_small, In Collection: Naive, Config: configs/naive/naive_rosettes_small.py}

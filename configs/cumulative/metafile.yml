Collections:
  - Name: Cumulative
    README: configs/cumulative/README.md
Models:
  - {Name: cumulative_leaves_small, In Collection: Cumulative, Config: configs/cumulative/cumulative_leaves_small.py}
  - {Name: cumulative_mmlc, In Collection: Cumulative, Config: configs/cumulative/cumulative_mmlc.py}
  - {Name: cumulative_rosettes_small, In Collection: Cumulative, Config: configs/cumulative/cumulative_rosettes_small.py}

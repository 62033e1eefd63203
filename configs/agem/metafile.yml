Collections:
  - Name: A-GEM
    README: configs/agem/README.md
Models:
  - {Name: agem_leaves_small, In Collection: A-GEM, Config: configs/agem/agem_leaves_small.py}
  - {Name: agem_mmlc, In Collection: A-GEM, Config: configs/agem/agem_mmlc.py}
  - {Name: agem_rosettes_small, In Collection: A-GEM, Config: configs/agem/agem_rosettes_small.py}

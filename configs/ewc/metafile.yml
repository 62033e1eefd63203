Collections:
  - Name: EWC
    README: configs/ewc/README.md
Models:
  - {Name: ewc_leaves_small, In Collection: EWC, Config: configs/ewc/ewc_leaves_small.py}
  - {Name: ewc_mmlc, In Collection: EWC, Config: configs/ewc/ewc_mmlc.py}
  - {Name: ewc_mmlc_weight2, In Collection: EWC, Config: configs/ewc/ewc_mmlc_weight2.py}
  - {Name: ewc_mmlc_weight3, In Collection: EWC, Config: configs/ewc/ewc_mmlc_weight3.py}
  - {Name: ewc_rosettes_small, In Collection: EWC, Config: configs/ewc/ewc_rosettes_small.py}

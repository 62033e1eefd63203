Collections:
  - Name: Joint training
    README: configs/joint/README.md
Models:
  - {Name: joint_leaves_small, In Collection: Joint training, Config: configs/joint/joint_leaves_small.py}
  - {Name: joint_mmlc, In Collection: Joint training, Config: configs/joint/joint_mmlc.py}
  - {Name: joint_oppd, In Collection: Joint training, Config: configs/joint/joint_oppd.py}
  - {Name: joint_rosettes_small, In Collection: Joint training, Config: configs/joint/joint_rosettes_small.py}
  - {Name: joint_sddd, In Collection: Joint training, Config: configs/joint/joint_sddd.py}
  - {Name: joint_sddd_small, In Collection: Joint training, Config: configs/joint/joint_sddd_small.py}

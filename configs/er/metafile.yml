Collections:
  - Name: ER
    README: configs/er/README.md
Models:
  - {Name: er_leaves_small, In Collection: ER, Config: configs/er/er_leaves_small.py}
  - {Name: er_leaves_small_reservoir, In Collection: ER, Config: configs/er/er_leaves_small_reservoir.py}
  - {Name: er_mmlc, In Collection: ER, Config: configs/er/er_mmlc.py}
  - {Name: er_mmlc_buffer30, In Collection: ER, Config: configs/er/er_mmlc_buffer30.py}
  - {Name: er_mmlc_buffer40, In Collection: ER, Config: configs/er/er_mmlc_buffer40.py}
  - {Name: er_mmlc_buffer50, In Collection: ER, Config: configs/er/er_mmlc_buffer50.py}
  - {Name: er_rosettes_small, In Collection: ER, Config: configs/er/er_rosettes_small.py}

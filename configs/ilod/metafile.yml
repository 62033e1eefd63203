Collections:
  - Name: ILOD
    README: configs/ilod/README.md
    Paper:
      URL: https://arxiv.org/abs/1708.06977
Models:
  - {Name: ilod_oppd, In Collection: ILOD, Config: configs/ilod/ilod_oppd.py}
  - {Name: ilod_sddd, In Collection: ILOD, Config: configs/ilod/ilod_sddd.py}
  - {Name: ilod_sddd_code, In Collection: ILOD, Config: configs/ilod/ilod_sddd_code.py}
  - {Name: ilod_sddd_small, In Collection: ILOD, Config: configs/ilod/ilod_sddd_small.py}

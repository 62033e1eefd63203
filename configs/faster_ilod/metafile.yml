Collections:
  - Name: Faster-ILOD
    README: configs/faster_ilod/README.md
    Paper:
      URL: https://arxiv.org/abs/2003.03901
Models:
  - {Name: faster_ilod_oppd, In Collection: Faster-ILOD, Config: configs/faster_ilod/faster_ilod_oppd.py}
  - {Name: faster_ilod_sddd, In Collection: Faster-ILOD, Config: configs/faster_ilod/faster_ilod_sddd.py}
  - {Name: faster_ilod_sddd_small, In Collection: Faster-ILOD, Config: configs/faster_ilod/faster_ilod_sddd_small.py}

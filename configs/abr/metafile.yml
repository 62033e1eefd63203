Collections:
  - Name: ABR
    README: configs/abr/README.md
    Paper:
      URL: https://arxiv.org/abs/2307.12427
Models:
  - {Name: abr_sddd, In Collection: ABR, Config: configs/abr/abr_sddd.py}
  - {Name: abr_sddd_small, In Collection: ABR, Config: configs/abr/abr_sddd_small.py}

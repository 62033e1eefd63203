Collections:
  - Name: MMA
    README: configs/mma/README.md
    Paper:
      URL: https://arxiv.org/abs/2204.08766
Models:
  - {Name: mma_sddd, In Collection: MMA, Config: configs/mma/mma_sddd.py}
  - {Name: mma_sddd_small, In Collection: MMA, Config: configs/mma/mma_sddd_small.py}

Collections:
  - Name: Dynamic Y-KD
    README: configs/dynamic_ykd/README.md
    Paper:
      URL: https://arxiv.org/abs/2304.06619
Models:
  - {Name: dynamic_ykd_oppd, In Collection: Dynamic Y-KD, Config: configs/dynamic_ykd/dynamic_ykd_oppd.py}
  - {Name: dynamic_ykd_sddd, In Collection: Dynamic Y-KD, Config: configs/dynamic_ykd/dynamic_ykd_sddd.py}
  - {Name: dynamic_ykd_sddd_rehearsal, In Collection: Dynamic Y-KD, Config: configs/dynamic_ykd/dynamic_ykd_sddd_rehearsal.py}
  - {Name: dynamic_ykd_sddd_small, In Collection: Dynamic Y-KD, Config: configs/dynamic_ykd/dynamic_ykd_sddd_small.py}
  - {Name: dynamic_ykd_sddd_small_rehearsal, In Collection: Dynamic Y-KD, Config: configs/dynamic_ykd/dynamic_ykd_sddd_small_rehearsal.py}
  - {Name: dynamic_ykd_sddd_small_rehearsal_mma, In Collection: Dynamic Y-KD, Config: configs/dynamic_ykd/dynamic_ykd_sddd_small_rehearsal_mma.py}

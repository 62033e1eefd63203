Collections:
  - Name: MCLC-NET
    README: configs/mclc/README.md
    Paper:
      URL: https://arxiv.org/abs/2609.18129
Models:
  - {Name: mclc_leaves_small, In Collection: MCLC-NET, Config: configs/mclc/mclc_leaves_small.py}
  - {Name: mclc_mmlc, In Collection: MCLC-NET, Config: configs/mclc/mclc_mmlc.py}
  - {Name: mclc_mmlc_buffer30, In Collection: MCLC-NET, Config: configs/mclc/mclc_mmlc_buffer30.py}
  - {Name: mclc_mmlc_buffer40, In Collection: MCLC-NET, Config: configs/mclc/mclc_mmlc_buffer40.py}
  - {Name: mclc_mmlc_buffer50, In Collection: MCLC-NET, Config: configs/mclc/mclc_mmlc_buffer50.py}
  - {Name: mclc_mmlc_concat, In Collection: MCLC-NET, Config: configs/mclc/mclc_mmlc_concat.py}
  - {Name: mclc_mmlc_cs2, In Collection: MCLC-NET, Config: configs/mclc/mclc_mmlc_cs2.py}
  - {Name: mclc_mmlc_cs3, In Collection: MCLC-NET, Config: configs/mclc/mclc_mmlc_cs3.py}
  - {Name: mclc_mmlc_literal, In Collection: MCLC-NET, Config: configs/mclc/mclc_mmlc_literal.py}
  - {Name: mclc_mmlc_mean_variance, In Collection: MCLC-NET, Config: configs/mclc/mclc_mmlc_mean_variance.py}
  - {Name: mclc_mmlc_missing, In Collection: MCLC-NET, Config: configs/mclc/mclc_mmlc_missing.py}
  - {Name: mclc_mmlc_sparse, In Collection: MCLC-NET, Config: configs/mclc/mclc_mmlc_sparse.py}
  - {Name: mclc_mmlc_transformer, In Collection: MCLC-NET, Config: configs/mclc/mclc_mmlc_transformer.py}
  - {Name: mclc_msu_pid, In Collection: MCLC-NET, Config: configs/mclc/mclc_msu_pid.py}
  - {Name: mclc_rosettes_small, In Collection: MCLC-NET, Config: configs/mclc/mclc_rosettes_small.py}

Collections:
  - Name: Graft
    README: configs/graft/README.md
Models:
  - {Name: graft_komatsuna_density, In Collection: Graft, Config: configs/graft/graft_komatsuna_density.py}
  - {Name: graft_komatsuna_detection, In Collection: Graft, Config: configs/graft/graft_komatsuna_detection.py}
  - {Name: graft_komatsuna_regression, In Collection: Graft, Config: configs/graft/graft_komatsuna_regression.py}
  - {Name: graft_komatsuna_segmentation, In Collection: Graft, Config: configs/graft/graft_komatsuna_segmentation.py}
  - {Name: graft_leaves, In Collection: Graft, Config: configs/graft/graft_leaves.py}
  - {Name: graft_mmlc, In Collection: Graft, Config: configs/graft/graft_mmlc.py}
  - {Name: graft_rosettes, In Collection: Graft, Config: configs/graft/graft_rosettes.py}
  - {Name: graft_scenes, In Collection: Graft, Config: configs/graft/graft_scenes.py}
  - {Name: graft_sddd, In Collection: Graft, Config: configs/graft/graft_sddd.py}
  - {Name: graft_sddd_large, In Collection: Graft, Config: configs/graft/graft_sddd_large.py}
  - {Name: graft_sddd_no_arbiter, In Collection: Graft, Config: configs/graft/graft_sddd_no_arbiter.py}
  - {Name: graft_sddd_one_head, In Collection: Graft, Config: configs/graft/graft_sddd_one_head.py}
  - {Name: graft_sddd_resnet50, In Collection: Graft, Config: configs/graft/graft_sddd_resnet50.py}

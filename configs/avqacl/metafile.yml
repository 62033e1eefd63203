Collections:
  - Name: AVQACL-style
    README: configs/avqacl/README.md
Models:
  - {Name: avqacl_leaves_small, In Collection: AVQACL-style, Config: configs/avqacl/avqacl_leaves_small.py}
  - {Name: avqacl_mmlc, In Collection: AVQACL-style, Config: configs/avqacl/avqacl_mmlc.py}
  - {Name: avqacl_rosettes_small, In Collection: AVQACL-style, Config: configs/avqacl/avqacl_rosettes_small.py}

Collections:
  - Name: DER++
    README: configs/derpp/README.md
Models:
  - {Name: derpp_leaves_small, In Collection: DER++, Config: configs/derpp/derpp_leaves_small.py}
  - {Name: derpp_mmlc, In Collection: DER++, Config: configs/derpp/derpp_mmlc.py}
  - {Name: derpp_rosettes_small, In Collection: DER++, Config: configs/derpp/derpp_rosettes_small.py}

Collections:
  - Name: GEM
    README: configs/gem/README.md
Models:
  - {Name: gem_leaves_small, In Collection: GEM, Config: configs/gem/gem_leaves_small.py}
  - {Name: gem_mmlc, In Collection: GEM, Config: configs/gem/gem_mmlc.py}
  - {Name: gem_mmlc_memory4, In Collection: GEM, Config: configs/gem/gem_mmlc_memory4.py}
  - {Name: gem_mmlc_memory5, In Collection: GEM, Config: configs/gem/gem_mmlc_memory5.py}
  - {Name: gem_mmlc_memory6, In Collection: GEM, Config: configs/gem/gem_mmlc_memory6.py}
  - {Name: gem_rosettes_small, In Collection: GEM, Config: configs/gem/gem_rosettes_small.py}

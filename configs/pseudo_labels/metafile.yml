Collections:
  - Name: Pseudo-labels
    README: configs/pseudo_labels/README.md
Models:
  - {Name: pseudo_labels_sddd, In Collection: Pseudo-labels, Config: configs/pseudo_labels/pseudo_labels_sddd.py}
  - {Name: pseudo_labels_sddd_small, In Collection: Pseudo-labels, Config: configs/pseudo_labels/pseudo_labels_sddd_small.py}

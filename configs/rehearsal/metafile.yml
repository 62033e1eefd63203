Collections:
  - Name: Image rehearsal
    README: configs/rehearsal/README.md
Models:
  - {Name: rehearsal_sddd, In Collection: Image rehearsal, Config: configs/rehearsal/rehearsal_sddd.py}
  - {Name: rehearsal_sddd_small, In Collection: Image rehearsal, Config: configs/rehearsal/rehearsal_sddd_small.py}

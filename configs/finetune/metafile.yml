Collections:
  - Name: Fine-tuning
    README: configs/finetune/README.md
Models:
  - {Name: finetune_oppd, In Collection: Fine-tuning, Config: configs/finetune/finetune_oppd.py}
  - {Name: finetune_sddd, In Collection: Fine-tuning, Config: configs/finetune/finetune_sddd.py}
  - {Name: finetune_sddd_small, In Collection: Fine-tuning, Config: configs/finetune/finetune_sddd_small.py}

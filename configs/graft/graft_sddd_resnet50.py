# The paper's ImageNet trunk: layer3 and layer4 of ResNet-50.
_base_ = ["./graft_sddd.py"]

model = dict(trunk=dict(name="resnet50", weights="timm://resnet50.tv_in1k", size=384, blocks=(3, 4)))

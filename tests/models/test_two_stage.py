import copy

import pytest
import torch
from mmdet.models.roi_heads import Shared2FCBBoxHead, SingleRoIExtractor
from mmengine.registry import DefaultScope
from tiny import run, same, under

from mmagricl.engine.checkpoint import Checkpoint
from mmagricl.models.detectors.roi_extractor import GatherRoIExtractor
from mmagricl.models.detectors.widening import widen

FINETUNE, YKD = "finetune/finetune_sddd_small.py", "dynamic_ykd/dynamic_ykd_sddd_small.py"


@pytest.mark.parametrize("agnostic", [False, True])
def test_widening_leaves_old_logits_and_deltas_unchanged(agnostic):
    with DefaultScope.overwrite_default_scope("mmdet"):
        head = Shared2FCBBoxHead(in_channels=2, fc_out_channels=8, num_classes=3, reg_class_agnostic=agnostic)
    features = torch.randn(5, 2, 7, 7)
    logits, deltas = head(features)
    widen(head, 5)
    wide_logits, wide_deltas = head(features)
    assert wide_logits.shape == (5, 6)
    assert torch.allclose(wide_logits[:, [0, 1, 2, 5]], logits, atol=1e-7)
    assert wide_deltas.shape == (5, 4 if agnostic else 20)
    assert torch.allclose(wide_deltas[:, : deltas.shape[1]], deltas, atol=1e-7)


@pytest.mark.parametrize("strides", [[16], [4, 8, 16]])
def test_the_gather_extractor_equals_roi_align_and_its_gradient(strides):
    torch.manual_seed(0)
    options = {"roi_layer": {"type": "RoIAlign", "output_size": 7, "sampling_ratio": 2}, "out_channels": 3}
    levels = [torch.randn(2, 3, 96 // stride, 160 // stride, requires_grad=True) for stride in strides]
    corners = torch.rand(40, 2) * 150 - 25
    rois = torch.cat([torch.randint(2, (40, 1)), corners, corners + torch.rand(40, 2) * 120], 1)
    upstream, found = torch.randn(40, 3, 7, 7), []
    for kind in (SingleRoIExtractor, GatherRoIExtractor):
        extractor = kind(**options, featmap_strides=strides, finest_scale=20)
        output = extractor(levels, rois)
        found.append([output, *torch.autograd.grad(output, levels, upstream)])
    assert all(torch.allclose(stock, ours, atol=1e-4) for stock, ours in zip(*found, strict=True))
    assert extractor(levels, rois[:0]).shape == (0, 3, 7, 7)


def reopened(runner):
    return Checkpoint.read(runner.folder.path / "final.pth").build()


def test_losses_equal_those_of_mmdetections_own_pass(finished):
    runner = finished(FINETUNE)
    model = reopened(runner).train()
    torch.manual_seed(0)
    trace = model.loss(model.samples(runner.scenario.test))
    torch.manual_seed(0)
    stock = model.detector.loss(trace.images, trace.data_samples)
    ours, stock = ({k: v.item() for k, v in model.parse_losses(each)[1].items()} for each in (trace.losses, stock))
    assert ours == pytest.approx(stock)


def test_detections_equal_those_of_mmdetections_own_pass(finished):
    runner = finished(FINETUNE)
    model = reopened(runner)
    with torch.no_grad():
        trace = model.trace(model.samples(runner.scenario.test))
        stock = model.detector.predict(trace.images, trace.data_samples)
    for ours, theirs in zip(model.predict(runner.scenario.test), stock, strict=True):
        assert ours.names == tuple(model.names[label] for label in theirs.pred_instances.labels)
        assert len(ours.names) > 0
        assert torch.allclose(torch.tensor(ours.boxes), theirs.pred_instances.bboxes, atol=1e-3)


def test_stored_branches_are_each_steps_final_stages(finished):
    runner = finished(YKD)
    steps = [Checkpoint.read(runner.folder.task(index) / "checkpoint.pth").weights for index in range(3)]
    for step in range(2):
        for stage in range(3):
            then = under(steps[step], f"detector.backbone.layer{stage + 2}.")
            assert any("running_var" in key for key in then)
            assert same(then, under(steps[2], f"detector.backbone.stored.{step}.{stage}."))
            assert not same(then, under(steps[2], f"detector.backbone.layer{stage + 2}."))


def test_each_steps_classes_come_from_its_own_branch(finished):
    runner = finished(YKD)
    model = reopened(runner)
    changed = copy.deepcopy(model)
    for weights in changed.detector.backbone.stored[1].parameters():
        weights.data += 0.3

    def scores(model, name):
        found = model.predict(runner.scenario.test[:1])[0]
        return [score for score, label in zip(found.scores, found.names, strict=True) if label == name]

    assert [scores(model, name) == scores(changed, name) for name in model.names] == [True, False, True]


@pytest.mark.parametrize("method", ["dynamic_ykd", "abr", "faster_ilod"])
def test_the_parts_work_with_c4_too(method, scenes, tmp_path):
    options = {"train_cfg__iters": 1, "scenario__steps": "2-1", "optim_wrapper__optimizer__lr": 1e-6}
    runner = run(f"{method}/{method}_sddd.py", scenes, tmp_path, **options)
    assert runner.model.detector.roi_head.with_shared_head
    assert runner.model.box_head.fc_cls.out_features == 4
    assert len(runner.results["matrix"]) == 2

"""Each loss against loops over plain numbers."""

import math
from statistics import fmean
from types import SimpleNamespace as Bag

import pytest
import torch

from mmagricl.models.detectors.two_stage import RoIOutputs
from mmagricl.models.losses import counting, detection
from mmagricl.models.necks import fusion

OLD, NEW, ROIS = 2, 3, 4


def softmax(values):
    return [math.exp(value) / sum(map(math.exp, values)) for value in values]


@pytest.fixture
def pair():
    torch.manual_seed(0)

    def side(classes):
        rois = RoIOutputs(torch.randn(ROIS, classes + 1), torch.randn(ROIS, classes, 4), torch.randn(ROIS, 3, 2, 2))
        rpn = [torch.randn(1, 2, size, 2) for size in (3, 1)], [torch.randn(1, 8, size, 2) for size in (3, 1)]
        return rois, Bag(rpn=rpn, maps=(torch.randn(2, 3, 2, 2),))

    (new_rois, new), (old_rois, old) = side(OLD + NEW), side(OLD)
    return Bag(roi_outputs=(new_rois, old_rois), new=new, old=old)


def rows(pair, field):
    return zip(*(getattr(side, field).tolist() for side in pair.roi_outputs), strict=True)


def test_roi_logits(pair):
    squares = [
        ((new[mine] - fmean(new)) - (old[theirs] - fmean(old))) ** 2
        for new, old in rows(pair, "logits")
        for mine, theirs in ((0, 0), (1, 1), (5, 2))
    ]
    assert detection.RoILogitLoss()(pair) == pytest.approx(fmean(squares), rel=1e-5)


def test_roi_boxes(pair):
    distances = [math.dist(new[c], old[c]) ** 2 for new, old in rows(pair, "deltas") for c in range(OLD)]
    assert detection.RoIBoxLoss()(pair) == pytest.approx(fmean(distances), rel=1e-5)


def test_rpn(pair):
    terms = []
    for level, height in enumerate((3, 1)):
        for anchor, y, x in ((a, y, x) for a in range(2) for y in range(height) for x in range(2)):
            drop = float(pair.old.rpn[0][level][0, anchor, y, x] - pair.new.rpn[0][level][0, anchor, y, x])
            boxes = (side.rpn[1][level][0, 4 * anchor : 4 * anchor + 4, y, x].tolist() for side in (pair.old, pair.new))
            terms.append(max(drop, 0) ** 2 + (math.dist(*boxes) ** 2 if drop > 0.1 else 0))
    assert detection.RPNLoss()(pair) == pytest.approx(fmean(terms), rel=1e-5)


def test_feature_maps(pair):
    old, new = (side.maps[0].flatten().tolist() for side in (pair.old, pair.new))
    expected = fmean(max((t - fmean(old)) - (s - fmean(new)), 0) for t, s in zip(old, new, strict=True))
    assert detection.FeatureMapLoss()(pair) == pytest.approx(expected, rel=1e-5)


def test_unbiased_distillation(pair):
    terms = []
    for new, old in rows(pair, "logits"):
        p, q = softmax(new), softmax(old)
        terms.append(-(q[2] * math.log(sum(p[2:])) + q[0] * math.log(p[0]) + q[1] * math.log(p[1])) / 3)
    assert detection.UnbiasedLogitLoss()(pair) == pytest.approx(fmean(terms), rel=1e-5)


def test_attentive_distillation(pair):
    weighted, drift = [], []
    for new, old in zip(*(side.pooled.flatten(2).tolist() for side in pair.roi_outputs), strict=True):
        mine, theirs = ([4 * a for a in softmax([fmean(c[i] ** 2 for c in f) for i in range(4)])] for f in (new, old))
        weighted += [theirs[i] * (old[c][i] - new[c][i]) ** 2 for c in range(3) for i in range(4)]
        drift += [abs(a - b) for a, b in zip(mine, theirs, strict=True)]
    loss = detection.AttentiveRoILoss(attention_weight=0.5)
    assert loss(pair) == pytest.approx(fmean(weighted) + 0.5 * fmean(drift), rel=1e-5)


def test_unbiased_cross_entropy(pair):
    logits, loss = pair.roi_outputs[0].logits, detection.UnbiasedCrossEntropy()
    loss.old_classes = OLD
    p = [softmax(row) for row in logits.tolist()]
    expected = -(math.log(p[0][5] + p[0][0] + p[0][1]) + math.log(p[1][3]) + math.log(p[2][0])) / 3
    assert loss(logits, torch.tensor([5, 3, 0, 2]), torch.tensor([1, 1, 1, 0]), 3.0) == pytest.approx(expected)


@pytest.mark.parametrize("loss", ["RoILogitLoss", "RoIBoxLoss", "UnbiasedLogitLoss", "AttentiveRoILoss"])
def test_no_proposals_cost_nothing(pair, loss):
    pair.roi_outputs = [RoIOutputs(*(values[:0] for values in vars(side).values())) for side in pair.roi_outputs]
    assert getattr(detection, loss)()(pair) == 0


def test_a_weight_may_follow_the_number_of_new_classes(pair):
    loss = detection.RoIBoxLoss(weight=[(1, 1.0), (5, 0.5), (10, 0.1)])
    assert [float(loss.weighted(pair, n) / loss(pair)) for n in (2, 5, 20)] == pytest.approx([1, 0.5, 0.1])


def test_counting_distillation():
    def side(features, counts, attention, token):
        tokens, present = torch.tensor([[token, [9.0, 9.0]]]), torch.tensor([[True, False]])
        attention = torch.tensor([[attention, [5.0, -counts]]])
        return Bag(
            features=torch.tensor([features]),
            counts=torch.tensor([counts]),
            attention=attention,
            tokens=tokens,
            present=present,
        )

    pair = Bag(
        new=side([1.0, 2.0], 4.0, [0.0, 0.0], [1.0, 0.0]), old=side([2.0, 5.0], 6.0, [0.0, math.log(3)], [1.0, 1.0])
    )
    assert counting.FusedFeatureLoss()(pair) == 5
    assert counting.FusedFeatureLoss(summed=True)(pair) == 10
    assert counting.CountChangeLoss()(pair) == 4
    assert counting.SpatialAttentionLoss()(pair) == pytest.approx(0.25 * math.log(0.5) + 0.75 * math.log(1.5))
    assert counting.QueryTokenLoss()(pair) == pytest.approx(1 - math.sqrt(0.5))


def test_counting_replay():
    batch = [Bag(feature=torch.tensor([1.0, 1.0]), output=3.0), Bag(feature=torch.tensor([4.0, 3.0]), output=8.0)]
    trace = Bag(batch=batch, counts=torch.tensor([2.5, 10.0]), truth=torch.tensor([2.0, 7.0]))
    model = Bag(device="cpu", head=lambda features: features.sum(1) + 1)
    assert counting.InputReplayLoss().on_replayed(model, trace) == (0.125 + 2.5) / 2
    assert counting.FeatureReplayLoss().on_replayed(model, trace) == 0.5
    assert counting.OutputReplayLoss().on_replayed(model, trace) == (0.25 + 4) / 2


NECKS = ["GatedCrossAttention", "ConcatFusion", "MeanVarianceFusion", "SparseCrossModalFusion", "TransformerFusion"]


@pytest.mark.parametrize("neck", NECKS)
def test_fusion_ignores_missing_sensors_and_uses_present_ones(neck):
    torch.manual_seed(0)
    neck = getattr(fusion, neck)(in_channels=6, sensors=3, width=32).eval()
    present = torch.tensor([[bool(bits >> i & 1) for i in range(3)] for bits in range(1, 8)])
    pooled = torch.randn(7, 3, 6, requires_grad=True)
    (neck(pooled, present)[1] ** 2).sum().backward()
    assert pooled.grad.isfinite().all()
    assert torch.equal(pooled.grad.abs().sum(2) > 0, present)


def test_the_literal_fusion_loses_rgb_beside_one_other_sensor():
    neck = fusion.GatedCrossAttention(in_channels=6, sensors=2, width=8, residual=False, gated=False).eval()
    pooled, present = torch.randn(2, 2, 6), torch.ones(2, 2, dtype=torch.bool)
    pooled[1, 1] = pooled[0, 1]
    assert torch.allclose(*neck(pooled, present)[1], atol=1e-6)
    neck.residual = True
    assert not torch.allclose(*neck(pooled, present)[1], atol=1e-6)

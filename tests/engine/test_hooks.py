import copy
from types import SimpleNamespace as Bag

import numpy as np
import pytest
import torch
from mmdet.structures import DetDataSample
from mmengine.structures import InstanceData
from scipy.optimize import minimize
from tiny import run, same
from torch import nn

from mmagricl.engine.checkpoint import Checkpoint
from mmagricl.engine.hooks.ewc import EWCHook, fisher_information
from mmagricl.engine.hooks.gradient import agem_projection, gem_projection
from mmagricl.engine.hooks.pseudo_labels import PseudoLabelHook
from mmagricl.engine.hooks.task_hook import TaskHook
from mmagricl.registry import HOOKS


@pytest.mark.parametrize("seed", range(5))
def test_gem_finds_the_nearest_gradient_that_harms_no_task(seed):
    rng = np.random.default_rng(seed)
    references = rng.normal(size=(3, 6))
    gradient = rng.normal(size=6) - references[0]
    harmless = {"type": "ineq", "fun": lambda z: references @ z}
    nearest = minimize(lambda z: ((z - gradient) ** 2).sum(), np.zeros(6), constraints=harmless, tol=1e-12).x
    assert np.allclose(gem_projection(torch.tensor(gradient), torch.tensor(references), ridge=0), nearest, atol=1e-4)


def test_projections_worked_by_hand():
    gradient, reference = torch.tensor([1.0, -2.0]), torch.tensor([0.0, 2.0])
    assert agem_projection(gradient, reference).tolist() == [1, 0]
    assert agem_projection(gradient, -reference) is gradient
    assert gem_projection(gradient, -reference[None]) is gradient
    # The exact multiplier is 1, so a margin of 1.5 binds.
    assert gem_projection(gradient, reference[None], margin=1.5).tolist() == pytest.approx([1, 1])


class Line(nn.Module):
    """count = w . x, so the count's gradient is x."""

    device = torch.device("cpu")

    def __init__(self, weights):
        super().__init__()
        self.w = nn.Parameter(torch.tensor(weights))

    def samples(self, records):
        return torch.tensor(records)

    def trace(self, batch):
        return Bag(counts=batch @ self.w)


def test_the_fisher_is_the_mean_squared_gradient_of_single_samples():
    assert fisher_information(Line([1.0, 1.0]), [[1.0, 2.0], [-3.0, 0.0]])["w"].tolist() == [5, 2]


def test_ewc_adds_the_gradient_of_every_tasks_penalty():
    hook = EWCHook(weight=2)
    hook.after_task(Bag(model=Line([1.0, 1.0]), dataset=Bag(records=[[1.0, 2.0]])))
    hook.after_task(Bag(model=Line([3.0, 0.0]), dataset=Bag(records=[[3.0, 0.0]])))
    model = Line([5.0, 4.0])
    hook.before_task(Bag(model=model))
    hook.before_optimizer_step()
    assert model.w.grad.tolist() == pytest.approx([2 * (1 * 4 + 9 * 2), 2 * (4 * 3 + 0 * 4)])


def test_pseudo_labels_follow_their_thresholds():
    sample = DetDataSample(gt_instances=InstanceData(bboxes=torch.tensor([[0.0, 0, 10, 10]]), labels=torch.tensor([9])))
    boxes = torch.tensor([[0.0, 0, 10, 11], [20, 0, 30, 10], [40, 0, 50, 10], [60, 0, 70, 10]])
    found = InstanceData(bboxes=boxes, scores=torch.tensor([0.9, 0.8, 0.6, 0.4]), labels=torch.arange(4))
    PseudoLabelHook().add_labels(sample, found)
    assert (sample.gt_instances.labels.tolist(), sample.rpn_instances.labels.tolist()) == ([9, 1], [9, 1, 2])


@pytest.mark.parametrize(
    "config",
    ["faster_ilod/faster_ilod_sddd_small.py", "dynamic_ykd/dynamic_ykd_sddd_small.py", "mclc/mclc_rosettes_small.py"],
)
def test_the_teacher_is_the_previous_steps_final_model_and_is_not_saved(finished, config):
    runner = finished(config)
    teacher = runner.hooks["distillation_hook"].teacher.model
    assert same(dict(teacher.state_dict()), Checkpoint.read(runner.folder.task(1) / "checkpoint.pth").weights)
    final = Checkpoint.read(runner.folder.path / "final.pth")
    assert final.weights.keys() == runner.model.state_dict().keys()
    assert not final.hooks
    assert not any("teacher" in key for key in final.weights)


@HOOKS.register_module(force=True)
class Spy(TaskHook):
    """Notes each step's samples and loss terms."""

    priority = "LOW"

    def __init__(self):
        self.samples, self.terms = {}, {}

    def check(self, model, hooks, steps):
        self.model = model

    def losses(self, trace):
        self.samples.setdefault(len(self.model.steps), []).extend(trace.batch)
        return {}

    def after_train_iter(self, runner, batch_idx, data_batch=None, outputs=None):
        self.terms.setdefault(len(self.model.steps), []).append({k: v.item() for k, v in outputs.items()})


def spied(config, data, folder, **options):
    runner = run(config, data, folder, custom_hooks=[{"type": "Spy"}], **options)
    return runner, runner.hooks["custom_hooks.0"]


def test_training_sees_other_steps_boxes_only_through_the_memory(scenes, tmp_path):
    runner, spy = spied("dynamic_ykd/dynamic_ykd_sddd_small_rehearsal_mma.py", scenes, tmp_path)
    for step, samples in spy.samples.items():
        for replayed, expected in ((False, {step - 1}), (True, set(range(step - 1)))):
            labels = [s.inputs["data_sample"].gt_instances.labels for s in samples if (s.draw is not None) == replayed]
            assert {label for each in labels for label in each.tolist()} == expected
    assert runner.model.box_head.loss_cls.old_classes == 2
    assert type(runner.hooks["distillation_hook"].terms["logits"]).__name__ == "UnbiasedLogitLoss"


def test_distillation_starts_at_zero_and_then_resists(scenes, tmp_path):
    _, spy = spied("faster_ilod/faster_ilod_sddd_small.py", scenes, tmp_path)
    assert not any("distil" in name for name in spy.terms[1][0])
    for name in ("loss_distil_boxes", "loss_distil_rpn", "loss_distil_features"):
        assert spy.terms[2][0][name] == pytest.approx(0, abs=1e-10)
        assert spy.terms[2][-1][name] > 0


def test_der_draws_twice_and_keeps_the_output_of_insertion(rosettes, tmp_path):
    runner, spy = spied("derpp/derpp_rosettes_small.py", rosettes, tmp_path)
    assert [sample.draw for sample in spy.samples[2][:6]] == [None, None, 0, 0, 1, 1]
    first, last = (
        Checkpoint.read(runner.folder.task(i) / "checkpoint.pth").hooks["memory_hook"]["entries"] for i in (0, 2)
    )
    then = {entry["file"]: entry["output"] for entry in first}
    survivors = [entry for entry in last if entry["name"] == runner.model.names[0]]
    assert survivors
    assert all(entry["output"] == then[entry["file"]] for entry in survivors)


def test_gem_replaces_a_harmful_gradient_in_the_model(finished):
    hook = copy.deepcopy(finished("gem/gem_rosettes_small.py").hooks["gradient_hook"])
    hook.model.eval()
    entries = next(iter(hook.memory.buffer.by_name().values()))
    hook.model.loss([hook.memory.sample(entry) for entry in entries]).losses["loss_count"].neg().backward()
    reference = hook.gradient_on(entries)
    hook.before_optimizer_step()
    after = torch.cat([parameter.grad.flatten() for parameter in hook.parameters])
    assert after @ reference > -0.01 * reference @ reference


def test_one_pass_equals_separate_passes_when_batch_norm_is_frozen(rosettes, tmp_path):
    config, options = "derpp/derpp_rosettes_small.py", {"model__encoder__norm_eval": True}
    together = spied(config, rosettes, tmp_path / "a", **options)[1]
    apart = spied(config, rosettes, tmp_path / "b", model__one_pass=False, **options)[1]
    assert together.terms[2][0] == pytest.approx(apart.terms[2][0], rel=1e-3)

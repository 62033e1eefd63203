import math
from pathlib import Path

import pytest
import torch
from tiny import GRAFT_COUNTER, run

from mmagricl.data.records import Record
from mmagricl.engine.checkpoint import Checkpoint
from mmagricl.engine.config import CONFIGS
from mmagricl.models.heads.count_branches import DensityBranch, leaf_error

BOXES = "0 0.25 0.25 0.5 0.5\n0 0.75 0.75 0.5 0.5\n"
POLYGONS = "0 0 0 0.49 0 0.49 0.49 0 0.49\n0 0.5 0.5 1 0.5 1 1 0.5 1\n"


def test_the_leaf_error_by_hand():
    large, sliver = torch.tensor([[0.75, 0.25], [0, 0]]), torch.tensor([[0.0, 1], [0, 0]])
    density = torch.tensor([[0.3, 1], [0.1, 0.2]])
    # The sliver owns four fifths of the cell that they share, so the masses are 0.5 and 0.8.
    assert leaf_error(density, torch.stack([large, sliver], 2)).item() == pytest.approx(0.5**2 + 0.2**2 + 0.3)


@pytest.mark.parametrize("seed", range(5))
def test_a_leafs_mass_may_lie_anywhere_within_it_and_nowhere_else(seed):
    torch.manual_seed(seed)
    masks = torch.randint(4, (8, 8, 1)) == torch.arange(1, 4)
    maps, placed = (each / each.sum((0, 1)) for each in (masks.float(), masks * torch.rand(8, 8, 3) ** 8))
    assert leaf_error(placed.sum(2), maps).item() == pytest.approx(0, abs=1e-5)
    assert leaf_error(placed.sum(2).roll(1, 0), maps) > 0.01


@pytest.mark.parametrize(
    ("rows", "count", "few", "leaves", "density"),
    [
        (POLYGONS, 2, True, 2 * (0.75 - 1) ** 2 + 2 * 0.75, 0),
        (POLYGONS, 2, False, 0, (2 / 24) ** 2 * (2 * (0.75 - 1) ** 2 + 2 * 0.75**2)),
        ("0 0.5 0.5 1 1", 1, True, 0, (2 / 24) ** 2 * 4 * (0.75 - 0.25) ** 2),
        ("", 0, True, 4 * 0.75, 0),
        (POLYGONS, 3, True, 0, 0),
    ],
)
def test_the_kind_of_instances_decides_the_loss(tmp_path, rows, count, few, leaves, density):
    (tmp_path / "a.txt").write_text(rows)
    branch = DensityBranch(in_channels=1, sensors=1, grid=2, channels=1, leaf_weight=1, density_weight=1)
    branch.has_few_images = few
    torch.nn.init.constant_(branch.output.bias, math.log(math.expm1(1 / 6)))  # 0.75 in each cell
    marked = Record(Path("a"), 8, 8, count=count, instances=tmp_path / "a.txt")
    losses = branch.loss(torch.zeros(2, 2, 2, 1), [Record(Path("b"), 8, 8, count=3), marked])
    assert [2 * losses[name].item() for name in ("loss_leaves", "loss_density")] == pytest.approx([leaves, density])


def learned(config, rosettes, folder, rows, count):
    """Train on one image, and test on its copy."""
    (folder / "leaves.txt").write_text(rows)
    image = next(rosettes.rglob("*.jpg"), None) or next(path for path in rosettes.rglob("*.png") if "rgb" in str(path))
    lines = ["rgb,count,crop,split,instances"]
    for split in ("train", "test"):
        (folder / f"{split}{image.suffix}").write_bytes(image.read_bytes())
        lines.append(f"{split}{image.suffix},{count},a,{split},leaves.txt")
    (folder / "manifest.csv").write_text("\n".join(lines))
    options = {"train_cfg__iters": 150, "optim_wrapper__optimizer__lr": 0.01, "model__least_views": 1}
    return run(f"graft/{config}", folder, folder / "run", scenario__by="crop", scenario__order=None, **options)


@pytest.mark.parametrize("rows", [BOXES, POLYGONS], ids=["boxes", "polygons"])
@pytest.mark.parametrize("config", sorted(path.name for path in CONFIGS.glob("graft/graft_komatsuna_*")))
def test_each_counting_paradigm_learns_from_instances(config, rows, rosettes, tmp_path):
    assert learned(config, rosettes, tmp_path, rows, 2).predictions[0].count == pytest.approx(2, abs=0.3)


@pytest.mark.parametrize("rows", [BOXES, POLYGONS, ""], ids=["boxes", "polygons", "empty"])
def test_instances_that_miss_leaves_do_not_pull_the_count_down(rows, rosettes, tmp_path, capsys):
    assert learned("graft_leaves.py", rosettes, tmp_path, rows, 9).predictions[0].count == pytest.approx(9, abs=0.3)
    assert "leaves.txt. Those images teach the count alone" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "images", "parents"),
    [("new", 200, [2]), ("new", 201, []), ("capsicum_morning", 200, [0]), ("capsicum_morning", 201, [0])],
)
def test_a_branch_starts_from_its_crops_own_or_with_few_images_from_the_latest(finished, name, images, parents):
    model = Checkpoint.read(finished(GRAFT_COUNTER).folder.path / "final.pth").build()
    model.grow([name])
    model.prepare([Record(Path("a"), 8, 8, columns={"task": name})] * images, seed=0)
    weights = [branch.output.weight for branch in model.branches]
    assert [i for i in range(3) if torch.equal(weights[i], weights[3])] == parents
    assert model.branches[3].has_few_images == (images == 200)

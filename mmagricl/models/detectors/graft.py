"""Graft for class-incremental detection."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor
from torchvision.ops import batched_nms, box_iou

from mmagricl.data import tiles
from mmagricl.data.dataset import Sample
from mmagricl.data.pixels import VIEWS, turn_back, turn_tensor, turned
from mmagricl.data.records import Prediction, Record
from mmagricl.models.base import Trace
from mmagricl.models.graft import Graft, mean_feature, parent_branch
from mmagricl.models.heads.arbiter import Arbiter
from mmagricl.models.heads.box_branch import BoxBranch, BoxTargets
from mmagricl.progress import bar, batches
from mmagricl.registry import MODELS

# A branch that has seen this many boxes is trusted half as much as one that has seen plenty.
_HALF_TRUST_BOXES = 20


def cell_weights(boxes: Tensor, grid: int) -> Tensor:
    """Map (..., 4) boxes, in cells, to (..., cells) weights that take the mean over each box."""
    starts = torch.arange(grid, device=boxes.device)
    covered = (boxes[..., 2:, None].minimum(starts + 1) - boxes[..., :2, None].maximum(starts)).clamp(min=0)
    covered = covered / covered.sum(-1, keepdim=True).clamp(min=1e-6)
    return (covered[..., 1, :, None] * covered[..., 0, None, :]).flatten(-2)


@MODELS.register_module()
class GraftDetector(Graft):
    """A box's score is its branch's score times the arbiter's probability of its class.

    Args:
        arbiter: None leaves the branches' scores as they are, as an ablation.
        box_sharing: The part of its score with which a branch's box also counts for other classes.
        keep_branches: False fine-tunes one branch for all classes instead, as an ablation.
        tile: A tile's side in pixels, 0 for whole images, or None to choose from the first step's boxes.
        most_tiles: The most tiles on which a step trains.
        turn_maps: Train on maps mirrored and turned at random, which unlike a view costs no pass of the trunk.
        test_turns: The views, from 0 to 7, in which each branch reads the map in prediction.
        candidates: The boxes that each branch offers for an image or tile.
        max_detections: The boxes kept for an image or tile.
    """

    job = "detection"
    tile: Tensor
    boxes_seen: Tensor

    def __init__(
        self,
        *,
        arbiter: Mapping[str, Any] | None,
        box_sharing: float = 0.3,
        keep_branches: bool = True,
        tile: int | None = None,
        most_tiles: int = 1000,
        turn_maps: bool = True,
        test_turns: Sequence[int] = (0,),
        candidates: int = 100,
        nms_iou: float = 0.55,
        max_detections: int = 100,
        **graft: Any,
    ) -> None:
        super().__init__(**graft)
        if not test_turns or not set(test_turns) <= set(range(VIEWS if turn_maps else 1)):
            raise ValueError(f"test_turns must be views from 0 to {VIEWS - 1}, and any but 0 needs turn_maps")
        self.turn_maps, self.test_turns = turn_maps, test_turns
        self.new_branch(classes=1)  # so that a mistake in its config shows now
        channels = {"channels": self.trunk.channels}
        self.arbiter: Arbiter | None = MODELS.build(arbiter, default_args=channels) if arbiter else None
        self.box_sharing, self.keep_branches, self.most_tiles = box_sharing, keep_branches, most_tiles
        self.candidates, self.nms_iou, self.max_detections = candidates, nms_iou, max_detections
        self.register_buffer("tile", torch.tensor(-1 if tile is None else tile))
        self.register_buffer("boxes_seen", torch.zeros(0, 0))  # (branches, classes)
        self._labels: list[list[int]] = []

    def grow(self, names: Sequence[str]) -> None:
        super().grow(names)
        known = self.names
        labels = [known.index(name) for name in (names if self.keep_branches else known)]
        self.boxes_seen = F.pad(self.boxes_seen, (0, len(known) - self.boxes_seen.shape[1], 0, 1))
        self.add_branch(classes=len(labels))
        if self._labels:
            self._inherit(labels)
        self._labels.append(labels)
        if not self.keep_branches and len(self.branches) > 1:
            del self.branches[0], self._labels[0]
            self.boxes_seen = self.boxes_seen[:1]
        if self.arbiter:
            self.arbiter.widen(len(known))

    def _inherit(self, labels: list[int]) -> None:
        source = parent_branch(self.boxes_seen, labels)
        weights, fresh = self.branches[source].state_dict(), self.branches[-1].state_dict()
        for key in ("classify.weight", "classify.bias"):
            for row, label in enumerate(labels):
                if label in self._labels[source]:
                    fresh[key][row] = weights[key][self._labels[source].index(label)]
            weights[key] = fresh[key]
        self.branches[-1].load_state_dict(weights)

    def prepare(self, records: Sequence[Record], seed: int) -> Sequence[Record]:
        names = self.names
        labels = [names.index(box.name) for record in records for box in record.boxes if not box.ignored]
        self.boxes_seen[-1] += torch.bincount(torch.tensor(labels, device=self.device), minlength=len(names))
        if self.tile < 0:
            self.tile.fill_(tiles.tile_side(records, self.trunk.grid))
        if self.tile:
            records = tiles.sample_tiles(records, int(self.tile), self.most_tiles, seed)
        return super().prepare(records, seed)

    def run_trunk(self, records: Sequence[Record]) -> Tensor:
        return self.trunk.maps(records, self.dtype)

    def describe(self, records: Sequence[Record]) -> Tensor:
        return mean_feature(self.run_trunk(records))

    def loss(self, batch: Sequence[Sample]) -> Trace:
        records, known, branch = [sample.record for sample in batch], self.names, self.branches[-1]
        turns = torch.randint(VIEWS if self.turn_maps else 1, [len(records)]).tolist()
        names = [known[label] for label in self._labels[-1]]
        targets = BoxTargets.of(list(map(turned, records, turns)), names, self.trunk.grid, self.device)
        with self.autocast():
            return Trace(batch, branch.loss(branch(self.run_trunk(records), turns), targets))

    def learn_statistics(self, chunks: Sequence[Sequence[Record]], held_out: bool) -> None:
        def pooled(records: Sequence[Record]) -> tuple[Tensor, Tensor]:
            boxes, labels = BoxTargets.of(records, self.names, self.trunk.grid, self.device)
            features = cell_weights(boxes, self.trunk.grid) @ self.run_trunk(records).flatten(1, 2).float()
            return features[labels >= 0], labels[labels >= 0]

        if self.arbiter:
            self.arbiter.learn(map(pooled, bar("arbiter", chunks)), held_out=held_out)

    def propose(self, maps: Tensor) -> tuple[Tensor, Tensor]:
        """Return all branches' (batch, boxes, 4) boxes, as fractions of the image, and their class scores."""
        trust = self.boxes_seen / (self.boxes_seen + _HALF_TRUST_BOXES)
        relative_trust = trust / trust.amax(0).clamp(min=1e-6)
        all_boxes, all_scores = [], []
        for index, (branch, labels) in enumerate(zip(self.branches, self._labels, strict=True)):
            boxes, own = self._read(branch, maps)
            sharing = self.box_sharing * trust[index].max() if self.arbiter else 0.0
            scores = (sharing * own.amax(-1, keepdim=True)).repeat(1, 1, trust.shape[1])
            scores[..., labels] = own * relative_trust[index, labels]
            all_boxes.append(boxes)
            all_scores.append(scores)
        boxes, scores = torch.cat(all_boxes, 1), torch.cat(all_scores, 1)
        if self.arbiter:
            # The arbiter is linear, so its logits can be pooled in place of the far wider features.
            logits = cell_weights(boxes, self.trunk.grid) @ self.arbiter(maps.flatten(1, 2))
            scores = scores * logits.softmax(-1)
        return boxes / self.trunk.grid, scores

    def _read(self, branch: BoxBranch, maps: Tensor) -> tuple[Tensor, Tensor]:
        all_boxes, all_scores = [], []
        with self.autocast():
            cells = branch.project(maps)
            for turn in self.test_turns:
                boxes, scores = branch.detect(branch.refine(turn_tensor(cells, turn)), self.candidates)
                all_boxes.append(turn_back(boxes, turn, self.trunk.grid))
                all_scores.append(scores)
        return torch.cat(all_boxes, 1), torch.cat(all_scores, 1)

    def select(self, boxes: Tensor, scores: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Reduce one image's proposals to boxes, scores and labels, best first.

        A kept box moves to the mean of the boxes that it suppressed, from all branches, by squared score.
        """
        classes = scores.shape[1]
        scores, pairs = scores.flatten().topk(min(5 * self.max_detections, scores.numel()))
        boxes, labels = boxes[pairs // classes], pairs % classes
        # Boxes lie within the unit square, so this shift keeps the classes apart.
        apart = boxes + 2 * labels[:, None]
        kept = torch.ops.torchvision.nms(apart, scores, self.nms_iou)[: self.max_detections]
        near = (box_iou(apart[kept], apart) > self.nms_iou) | (pairs[kept, None] == pairs)
        votes = near * (scores**2 + 1e-20)
        return votes @ boxes / votes.sum(1, keepdim=True), scores[kept], labels[kept]

    def answer(self, batch: Sequence[Sample]) -> list[Prediction]:
        records = [sample.record for sample in batch]
        if self.tile > 0:
            return [self._answer_in_tiles(record) for record in records]
        return [self._prediction(*found) for found in self._detect(records)]

    def _detect(self, records: Sequence[Record]) -> Iterator[tuple[Tensor, ...]]:
        """Yield each record's boxes, in its pixels, and scores, labels and novelty."""
        for chunk in batches(records, self.inference_batch):
            maps = self.run_trunk(chunk)
            novelties = self.novelty(mean_feature(maps))
            for record, boxes, scores, novelty in zip(chunk, *self.propose(maps), novelties, strict=True):
                boxes, scores, labels = self.select(boxes, scores)
                yield boxes * boxes.new_tensor([record.width, record.height] * 2), scores, labels, novelty

    def _answer_in_tiles(self, record: Record) -> Prediction:
        parts, found = tiles.tiles(record, int(self.tile)), []
        for part, (boxes, scores, labels, novelty) in zip(parts, self._detect(parts), strict=True):
            assert part.window
            boxes = boxes + boxes.new_tensor(part.window[:2] * 2)
            kept = torch.from_numpy(tiles.owns(part.window, record, boxes.cpu().numpy())).to(self.device)
            kept &= scores > 0.02
            found.append((boxes[kept], scores[kept], labels[kept], novelty[None]))
        boxes, scores, labels, novelties = map(torch.cat, zip(*found, strict=True))
        kept = batched_nms(boxes, scores, labels, min(self.nms_iou, 0.5))
        return self._prediction(boxes[kept], scores[kept], labels[kept], novelties.median())

    def _prediction(self, boxes: Tensor, scores: Tensor, labels: Tensor, novelty: Tensor) -> Prediction:
        names = np.array(self.names, object)[labels.cpu().numpy()]
        return Prediction(
            boxes.cpu().numpy(),
            scores.cpu().numpy(),
            tuple(names),
            novelty=float(novelty),
            unfamiliar=bool(novelty > 1),
        )

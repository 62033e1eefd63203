"""The model file: tensors and plain data, written whole or not at all."""

import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from mmengine import ConfigDict

from mmagricl.engine.stored_config import check_stored, stored_form
from mmagricl.errors import InputError
from mmagricl.files import replacing
from mmagricl.models.base import ContinualModel
from mmagricl.registry import MODELS, build

FORMAT = 1


def save_tensors(content: Mapping[str, Any], path: Path) -> None:
    try:
        with replacing(path) as stream:
            torch.save({"format": FORMAT, **content}, stream)
    except (OSError, RuntimeError) as error:  # torch reports a failed write as a RuntimeError
        cause = error.__context__ if isinstance(error.__context__, OSError) else error
        raise InputError(
            f"{path} could not be written ({cause}). Earlier files are whole: make room, then go on with --resume."
        ) from error


def load_tensors(path: Path) -> dict[str, Any]:
    """Read what `save_tensors` wrote. No code in the file is run."""
    if not path.is_file():
        raise InputError(f"{path} is not a file. Give a model file, such as a run's final.pth.")
    try:
        # torch does not look at the archive's checksums.
        with zipfile.ZipFile(path) as archive:
            if any(entry.compress_type != zipfile.ZIP_STORED for entry in archive.infolist()) or archive.testzip():
                raise zipfile.BadZipFile("its content has changed")
        content = torch.load(path, map_location="cpu", weights_only=True)
    except Exception as error:
        raise InputError(
            f"{path} is cut short, damaged, or not a mmagricl model ({type(error).__name__}). Restore it from a copy."
        ) from error
    version = content.get("format") if isinstance(content, dict) else None
    if not isinstance(version, int):
        raise InputError(f"{path} is not a mmagricl model: it has no format version.")
    if version > FORMAT:
        raise InputError(f"{path} has format {version}, but this release reads up to {FORMAT}. Upgrade mmagricl.")
    return content


@dataclass
class Checkpoint:
    """A model after some steps, with all that is needed to build it again.

    `hooks` (their state, by config key) and each step's `scores` and digest of its `data` serve later steps,
    and are empty in final.pth. `calibration` holds what `learn` measured on held-out data.
    """

    model: dict[str, Any]
    steps: list[list[str]]
    weights: dict[str, torch.Tensor]
    hooks: dict[str, dict[str, Any]] = field(default_factory=dict)
    scores: list[dict[str, Any]] = field(default_factory=list)
    data: list[str] = field(default_factory=list)
    seconds: float = 0.0
    calibration: dict[str, Any] = field(default_factory=dict)
    source: str = field(default="the checkpoint", compare=False)

    @classmethod
    def of(cls, model: ContinualModel, config: Mapping[str, Any], **rest: Any) -> "Checkpoint":
        weights = {key: value.cpu() for key, value in model.state_dict().items()}
        return cls(stored_form(config), model.steps, weights, **rest)

    @classmethod
    def read(cls, path: str | Path) -> "Checkpoint":
        content = load_tensors(Path(path))
        kinds: dict[str, type] = {"model": dict, "steps": list, "weights": dict, "hooks": dict, "scores": list}
        kinds |= {"data": list, "seconds": float, "calibration": dict}
        if wrong := [key for key, kind in kinds.items() if not isinstance(content.get(key), kind)]:
            raise InputError(f"{path} is not a mmagricl model: it has no '{wrong[0]}'.")
        steps = content["steps"]
        if not steps or not all(isinstance(step, list) and step and {*map(type, step)} == {str} for step in steps):
            raise InputError(f"{path} is not a mmagricl model: its steps are not lists of names.")
        check_stored(content["model"], str(path))
        return cls(**{key: content[key] for key in kinds}, source=str(path))

    def write(self, path: Path) -> None:
        save_tensors({key: value for key, value in vars(self).items() if key != "source"}, path)

    def build(self) -> ContinualModel:
        """Build the model from this checkpoint alone. Nothing is downloaded."""
        model = build(MODELS, ConfigDict(self.model), f"model (of {self.source})")
        if not isinstance(model, ContinualModel):
            raise InputError(f"{self.source} is not a mmagricl model: it describes a {type(model).__name__}.")
        self.restore(model)
        return model.eval()

    def check_options(self, model: ContinualModel) -> None:
        """Refuse a model that takes these weights, but would read images in another way than they were trained."""
        options = model.fixed_options()
        for key, trained in self.build().fixed_options().items():
            if options.get(key) != trained:
                raise InputError(
                    f"{self.source} was trained with model.{key} = {trained}, but the config has {options.get(key)}. "
                    "That would spoil what it has learned. Set the option as it was."
                )

    def restore(self, model: ContinualModel) -> None:
        """Grow a newly built model through the steps, and load the weights into it."""
        for names in self.steps:
            model.grow(names)
        try:
            model.load_state_dict(self.weights)
        except RuntimeError as error:
            cause = " ".join(str(error).split())[:400]
            raise InputError(f"The weights in {self.source} do not fit the model: {cause}") from error

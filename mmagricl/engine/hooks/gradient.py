"""GEM and A-GEM: steps that do not raise the loss on remembered examples."""

from abc import abstractmethod
from collections.abc import Sequence

import scipy
import torch
from mmengine.hooks import Hook
from torch import Tensor, nn

from mmagricl.engine.hooks.memory import MemoryBufferHook
from mmagricl.engine.hooks.task_hook import Step, TaskHook, check_terms, clash
from mmagricl.engine.learner import average_over_processes
from mmagricl.memory.buffer import Entry
from mmagricl.models.base import ContinualModel
from mmagricl.registry import HOOKS


def gem_projection(gradient: Tensor, references: Tensor, margin: float = 0.0, ridge: float = 1e-3) -> Tensor:
    """Return the nearest gradient that has no negative product with a row of `references`."""
    products = references @ gradient
    if (products >= 0).all():
        return gradient
    gram = (references @ references.T).double().cpu()
    gram += (ridge + 1e-7 * gram.trace()) * torch.eye(len(gram))
    # With v = margin + u and gram = L L', the dual problem is least squares in u >= 0.
    lower = torch.linalg.cholesky(gram)
    linear = products.double().cpu() + margin * gram.sum(1)
    extra, _ = scipy.optimize.nnls(lower.T.numpy(), -torch.linalg.solve(lower, linear).numpy())
    return gradient + gradient.new_tensor(margin + extra) @ references


def agem_projection(gradient: Tensor, reference: Tensor) -> Tensor:
    product = gradient @ reference
    return gradient - product / (reference @ reference) * reference if product < 0 else gradient


class ProjectionHook(TaskHook):
    """Compares each gradient with gradients on the examples of the config's MemoryBufferHook."""

    def check(self, model: ContinualModel, hooks: Sequence[Hook], steps: Sequence[Sequence[str]]) -> None:
        check_terms(self, {}, model)
        memories = [hook for hook in hooks if isinstance(hook, MemoryBufferHook)]
        if not memories:
            raise clash(self, model, "it needs a MemoryBufferHook too, and the config has none")
        self.memory = memories[0]

    def before_task(self, step: Step) -> None:
        self.model = step.model
        self.parameters: list[nn.Parameter] = [p for p in step.model.parameters() if p.requires_grad]

    def before_optimizer_step(self) -> None:
        if self.memory.buffer.entries:
            gradient = self._flat([parameter.grad for parameter in self.parameters])
            projected = self.project(gradient)
            if projected is not gradient:
                parts = projected.split([parameter.numel() for parameter in self.parameters])
                for parameter, part in zip(self.parameters, parts, strict=True):
                    parameter.grad = torch.empty_like(parameter).copy_(part.view(parameter.shape))

    @abstractmethod
    def project(self, gradient: Tensor) -> Tensor:
        """Return the gradient to step along; the same tensor if it needs no change."""

    def gradient_on(self, entries: Sequence[Entry]) -> Tensor:
        loss, _ = self.model.parse_losses(self.model.loss([self.memory.sample(entry) for entry in entries]).losses)
        gradient = self._flat(torch.autograd.grad(loss, self.parameters, allow_unused=True))
        average_over_processes([gradient])
        return gradient

    def _flat(self, gradients: Sequence[Tensor | None]) -> Tensor:
        pairs = zip(self.parameters, gradients, strict=True)
        return torch.cat([(torch.zeros_like(p) if gradient is None else gradient).flatten() for p, gradient in pairs])


@HOOKS.register_module()
class GEMHook(ProjectionHook):
    """One constraint for each remembered task. A `margin` above 0 also pushes toward them."""

    def __init__(self, *, margin: float = 0.0) -> None:
        self.margin = margin

    def project(self, gradient: Tensor) -> Tensor:
        references = [self.gradient_on(entries) for entries in self.memory.buffer.by_name().values()]
        return gem_projection(gradient, torch.stack(references), self.margin)


@HOOKS.register_module()
class AGEMHook(ProjectionHook):
    """One constraint, from a batch drawn from the whole memory."""

    def __init__(self, *, batch_size: int = 8) -> None:
        self.batch_size = batch_size

    def project(self, gradient: Tensor) -> Tensor:
        return agem_projection(gradient, self.gradient_on(self.memory.draw(self.batch_size)))

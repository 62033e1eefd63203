"""Scenarios cut a data set into a sequence of tasks."""

from mmagricl.scenarios.base import Scenario, Task
from mmagricl.scenarios.class_incremental import ClassIncremental
from mmagricl.scenarios.domain_incremental import DomainIncremental

__all__ = ["ClassIncremental", "DomainIncremental", "Scenario", "Task"]

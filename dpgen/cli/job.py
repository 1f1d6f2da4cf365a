"""A job's settings, the library's objects that they describe, and its outcomes."""

import errno
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dpgen.errors import RunError, SpecError
from dpgen.evaluation.pipeline import Pipeline, as_pipeline
from dpgen.evaluation.records import Run
from dpgen.evaluation.rows import Row, empty_row, row_of
from dpgen.evaluation.runner import check_timeout
from dpgen.generation.origin import under_row_names
from dpgen.generation.spec import Spec, make_spec, spec_defaults
from dpgen.machine import thread_count
from dpgen.plugins import GROUPS, instantiate, locate, registered
from dpgen.resources import CONF
from dpgen.studies.sweep import repeated


@dataclass(frozen=True)
class Job:
    """One combination of a command line's values."""

    index: int
    config: dict[str, Any]
    typed: dict[str, Any]
    """What the command line set for this job."""
    swept: dict[str, Any]
    """This job's values of the keys that the sweep varies."""

    def __getitem__(self, key: str) -> Any:
        return self.config[key]

    def path(self, key: str) -> Path:
        if self[key] is None:
            raise SpecError(f"this command needs {key}=PATH")
        return Path(str(self[key])).expanduser()

    def plugin(self, key: str) -> Any:
        return instantiate(key, self[key])

    def specs(self) -> list[Spec]:
        """One spec for each repeat."""
        keys = {key: self._dataset_key(key, default) for key, default in spec_defaults().items()}
        return repeated(make_spec(**keys), self["repeats"])

    def _dataset_key(self, key: str, default: Any) -> Any:
        """What is at its default and was not typed is unset, so that ``like=`` or ``mixture=`` can set it."""
        value = self[key]
        if key in self.typed:
            return value
        if key in GROUPS and isinstance(value, dict) and locate(key, value["_target_"]) is registered(key)[default]:
            return {field: item for field, item in value.items() if field != "_target_"}
        return None if type(value) is type(default) and value == default else value

    def pipeline(self) -> Pipeline:
        """Also checks the keys that say how it is run, so that nothing is written if they are bad."""
        check_timeout(self["timeout"])
        thread_count(self["workers"])
        if not isinstance(self["algorithm"], dict) or "_target_" not in self["algorithm"]:
            raise SpecError("algorithm needs a _target_, such as sklearn.cluster.Birch")
        # The name of the user's own YAML file serves for the algorithm in it.
        choice = self.typed.get("algorithm")
        name = None if choice is None or (CONF / "algorithm" / f"{choice}.yaml").exists() else choice
        return as_pipeline(self["algorithm"], name=name, preprocess=self["preprocess"])

    def refuse_dataset_keys(self) -> None:
        """Beside ``data=`` they would be ignored, and the output taken for what they describe."""
        for key in sorted(self.typed):
            if key.partition(".")[0] in (*spec_defaults(), "shard", "shards") and key != "seed":
                raise SpecError(f"{key} describes a dataset to generate, so it cannot stand beside data=")


@dataclass(frozen=True)
class Shown:
    """A run, with what its command adds to the line."""

    run: Run
    more: Row


@dataclass(frozen=True)
class Task:
    """Work whose input has been checked. It can be pickled, to run in another process."""

    work: Callable[[], Sequence[Row | Shown]]
    at_once: int = 1
    """How many such tasks may run side by side."""


@dataclass(frozen=True)
class Outcome:
    job: Job
    row: Row
    """Its line of output."""
    run: Run | None = None
    refused: bool = False
    """The input was bad, so nothing was run."""

    @classmethod
    def failure(cls, job: Job, error: Exception) -> "Outcome":
        reason = str(error) if isinstance(error, SpecError | RunError) else f"{type(error).__name__}: {error}"
        if isinstance(error, OSError) and error.errno == errno.ENOSPC:
            reason = "the disk is full, and nothing partial was kept; free some space or change out=, then run again"
        is_run = job.config.keys() & {"algorithm", "column"}
        row = empty_row() if is_run else dict.fromkeys(["dataset", "n", "dim", "k_true"])
        swept = json.loads(json.dumps(under_row_names(job.swept)), parse_constant=str)  # JSON has no nan or inf
        return cls(job, row | swept | {"status": "failed", "reason": reason}, refused=isinstance(error, SpecError))


def attempt(job: Job, task: Task) -> list[Outcome]:
    """A task's outcomes, or one that says why it failed."""
    try:
        made = task.work()
    except Exception as error:
        return [Outcome.failure(job, error)]
    return [
        Outcome(job, row_of(it.run) | it.more, it.run) if isinstance(it, Shown) else Outcome(job, it) for it in made
    ]

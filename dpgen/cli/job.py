"""A job's settings, the library's objects that they describe, and its outcomes."""

import errno
import json
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dpgen.errors import RunError, SpecError
from dpgen.generation.origin import under_row_names
from dpgen.generation.spec import Spec, make_spec, spec_defaults
from dpgen.plugins import instantiate
from dpgen.resources import CONF
from dpgen.studies.grid import repeated

# A command that runs no algorithm starts without the evaluation layer.
if TYPE_CHECKING:
    from dpgen.evaluation.pipeline import Pipeline
    from dpgen.evaluation.records import Run

Row = dict[str, Any]


@dataclass(frozen=True)
class Job:
    """One combination of a command line's values."""

    index: int
    config: dict[str, Any]
    typed: dict[str, Any]
    """The keys that are set for this job, on the command line or in the user's files. The rest are defaults."""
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
        """One spec for each repeat. Only the keys that are set go in: ``like`` and ``mixture`` decide the others."""
        keys: dict[str, Any] = {}
        known = spec_defaults()
        for key in self.typed:
            group, *fields = key.split(".")
            if group not in known:
                continue
            if key in self.config:
                keys[key] = self[key]
            elif group == "like" or fields == ["_target_"]:
                keys[group] = self[group]
            elif isinstance(self[group], dict) and fields[0] in self[group]:
                keys[f"{group}.{fields[0]}"] = self[group][fields[0]]
        if isinstance(keys.get("like"), dict) and isinstance(self.typed.get("like"), str):
            keys["like"] = {"name": Path(self.typed["like"]).name} | keys["like"]  # as the file would be by its path
        return repeated(make_spec(**keys), self["repeats"])

    def idle_defaults(self) -> set[str]:
        """The dataset keys whose defaults do not hold in this job."""
        if "mixture" not in self.config:
            return set()
        decided = {"prior", "base", "dim"} if self["mixture"] is not None else set()
        if self.config.get("data") is not None or self.config.get("like") is not None:
            decided = set(spec_defaults())
        return decided - {key.partition(".")[0] for key in self.typed}

    def pipeline(self) -> "Pipeline":
        """Also checks the time limit, so that nothing is written if it is bad."""
        from dpgen.evaluation.pipeline import as_pipeline
        from dpgen.evaluation.runner import check_timeout

        check_timeout(self["timeout"])
        if not isinstance(self["algorithm"], dict) or "_target_" not in self["algorithm"]:
            raise SpecError("algorithm needs a _target_, such as sklearn.cluster.Birch")
        # The name of the user's own YAML file serves for the algorithm in it.
        choice = self.typed.get("algorithm")
        name = None if choice is None or (CONF / "algorithm" / f"{choice}.yaml").exists() else choice
        return as_pipeline(self["algorithm"], name=name, preprocess=self["preprocess"])

    def refuse(self, keys: Container[str], reason: str) -> None:
        """Refuse those of the keys, and of their fields, that are set although they would have no effect."""
        for key, value in sorted(self.typed.items()):
            if key.partition(".")[0] in keys and value is not None:
                raise SpecError(f"{key} {reason}")

    def refuse_dataset_keys(self) -> None:
        """Beside ``data=`` they would be ignored, and the output taken for what they describe."""
        keys = {*spec_defaults(), "shard", "shards"} - {"seed"}
        self.refuse(keys, "describes a dataset to generate, so it cannot stand beside data=")


@dataclass(frozen=True)
class Shown:
    """A run, with what its command adds to the line."""

    run: "Run"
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
    run: "Run | None" = None
    refused: bool = False
    """The input was bad, so nothing was run."""

    @classmethod
    def failure(cls, job: Job, error: Exception) -> "Outcome":
        from dpgen.evaluation.rows import empty_row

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
    return [_outcome(job, it) if isinstance(it, Shown) else Outcome(job, it) for it in made]


def _outcome(job: Job, shown: Shown) -> Outcome:
    from dpgen.evaluation.rows import row_of

    return Outcome(job, row_of(shown.run) | shown.more, shown.run)

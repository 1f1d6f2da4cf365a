"""A job's settings, and the library's objects that they describe."""

import dataclasses
import errno
import inspect
import json
import pkgutil
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dpgen.checks import one_of, whole
from dpgen.cli.mixture_file import mixture_from
from dpgen.errors import RunError, SpecError
from dpgen.generation.origin import under_row_names
from dpgen.generation.spec import Spec, make_spec

MAX_REPEATS = 100_000
SPEC_KEYS = ("alpha", *(entry.name for entry in dataclasses.fields(Spec)))
SCORED_KEYS = (
    "algorithm",
    "ari",
    "ami",
    "nca",
    "accuracy",
    "k_found",
    "seconds",
    "oracle_ari",
    "predictions",
)

Row = dict[str, Any]
"""One line of output."""
Task = Callable[[], list[Row]]
"""Work whose input has been checked. It can be pickled, to run in another process."""


@dataclass(frozen=True)
class Job:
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
        return build(key, self[key])

    def seeds(self, first: int) -> range:
        first = whole("seed", first, low=0)
        return range(first, first + whole("repeats", self["repeats"], high=MAX_REPEATS))

    def specs(self) -> list[Spec]:
        """One spec for each repeat."""
        if "prior.alpha" in self.typed and (self["alpha"], self["clusters"]) != (None, None):
            raise SpecError("prior.alpha cannot go with alpha or clusters, which set it too")
        options = {key: self.plugin(key) for key in SPEC_KEYS if key in self.config}
        if options["mixture"] is not None:
            typed = {key.partition(".")[0] for key in self.typed}
            options |= dict.fromkeys({"prior", "base", "dim"} - typed) | {"mixture": mixture_from(options["mixture"])}
        spec = make_spec(**options)
        return [dataclasses.replace(spec, seed=seed) for seed in self.seeds(spec.seed)]

    def refuse_dataset_keys(self) -> None:
        """Beside ``data=`` they would be ignored, and the output taken for what they describe."""
        for key in sorted(self.typed):
            if key.partition(".")[0] in (*SPEC_KEYS, "shard", "shards") and key != "seed":
                raise SpecError(f"{key} describes a dataset to generate, so it cannot stand beside data=")


@dataclass(frozen=True)
class Outcome:
    job: Job
    row: Row
    refused: bool = False
    """The input was bad, so nothing was run."""

    @classmethod
    def failure(cls, job: Job, error: Exception) -> "Outcome":
        refused = isinstance(error, SpecError)
        reason = str(error) if isinstance(error, SpecError | RunError) else f"{type(error).__name__}: {error}"
        if isinstance(error, OSError) and error.errno == errno.ENOSPC:
            reason = "the disk is full, and nothing partial was kept; free some space or change out=, then run again"
        keys = ["dataset", "n", "dim", "k_true", *(SCORED_KEYS if job.config.keys() & {"algorithm", "column"} else [])]
        swept = json.loads(json.dumps(under_row_names(job.swept)), parse_constant=str)  # JSON has no nan or inf
        return cls(job, dict.fromkeys(keys) | swept | {"status": "failed", "reason": reason}, refused)


def attempt(job: Job, task: Task) -> list[Outcome]:
    """A task's rows, or one that says why it failed."""
    try:
        with redirect_stdout(sys.stderr if job["json"] else sys.stdout):
            return [Outcome(job, row) for row in task()]
    except Exception as error:
        return [Outcome.failure(job, error)]


def build(key: str, node: Any) -> Any:
    """The object that a config node with ``_target_`` describes; any other node as it is."""
    if isinstance(node, list):
        return [build(key, item) for item in node]
    if not isinstance(node, dict) or "_target_" not in node:
        return node
    target, arguments = resolve(key, node)
    try:
        return target(**arguments)
    except SpecError:
        raise
    except (TypeError, ValueError) as error:
        raise SpecError(f"{key}: {node['_target_']} refused its settings: {error}") from None


def resolve(key: str, node: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """A node's class or function, and the arguments for it, whose names are checked."""
    arguments = {name: build(f"{key}.{name}", value) for name, value in node.items() if name != "_target_"}
    target = locate(key, node["_target_"])
    try:
        parameters = inspect.signature(target).parameters
    except ValueError:  # compiled code may have no signature
        return target, arguments
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
        for name in arguments:
            one_of("key", name, parameters, prefix=f"{key}.")
    return target, arguments


def locate(key: str, name: Any) -> Any:
    try:
        target = pkgutil.resolve_name(str(name))
    except Exception as error:  # importing runs the user's code, which can raise anything
        raise SpecError(f"{key}._target_={name} cannot be imported: {type(error).__name__}: {error}") from None
    if not callable(target):
        raise SpecError(f"{key}._target_={name} must be a class or a function")
    return target

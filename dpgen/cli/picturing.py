"""What the commands that draw have in common."""

from typing import Any

from dpgen.cli.job import Job
from dpgen.errors import SpecError
from dpgen.evaluation.rows import Row
from dpgen.model.scene import Scene

PROCESS_KEYS = ("alpha", "base", "dim")


def refuse_sweep(job: Job) -> None:
    if job.swept:
        raise SpecError(f"this command draws one picture, so {next(iter(job.swept))} cannot be swept")


def settings(job: Job, *keys: str) -> dict[str, Any]:
    """Those of the keys that are set. The others keep the defaults of the function that takes them."""
    return {key: job.plugin(key) for key in keys if job[key] is not None}


def scene_row(scene: Scene) -> Row:
    n, dim = scene.X.shape
    return {"dataset": None, "n": n, "dim": dim, "k_true": scene.k, "means": len(scene.means)}

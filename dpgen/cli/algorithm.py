"""The algorithm that a job names: a ready-made one, or the user's own class or function."""

import inspect

from dpgen.cli.catalogue import CONF
from dpgen.cli.job import Job, build, locate, resolve
from dpgen.errors import SpecError
from dpgen.evaluation.algorithms import Algorithm
from dpgen.evaluation.algorithms.foreign import as_algorithm
from dpgen.evaluation.runner import check_timeout
from dpgen.machine import thread_count


def algorithm_of(job: Job) -> Algorithm:
    """Also checks the keys that say how it is run, so that nothing is written if they are bad."""
    check_timeout(job["timeout"])
    thread_count(job["workers"])
    if not isinstance(job["algorithm"], dict) or "_target_" not in job["algorithm"]:
        raise SpecError("algorithm needs a _target_, such as sklearn.cluster.Birch")
    node = dict(job["algorithm"])
    target = locate("algorithm", node["_target_"])
    name = str(node.pop("name", "")) or _file_name(job)
    if inspect.isclass(target) and hasattr(target, "cluster") and hasattr(target, "given_k"):
        return as_algorithm(build("algorithm", node), name)
    return as_algorithm(target, name, resolve("algorithm", node)[1])


def _file_name(job: Job) -> str | None:
    """The name of the user's own YAML file, which serves for the algorithm in it."""
    choice = job.typed.get("algorithm")
    return None if choice is None or (CONF / "algorithm" / f"{choice}.yaml").exists() else choice

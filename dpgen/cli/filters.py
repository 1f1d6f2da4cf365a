"""An experiment file that is given to ``report``, where its keys choose the runs that it made."""

from typing import Any

from dpgen.studies.grid import seeds_from

HOW_RUNS_ARE_MADE = ("repeats", "timeout", "plot", "shard", "shards", "tune")
"""These say nothing that tells one run from another."""


def filters_from(keys: dict[str, Any], config: dict[str, Any]) -> dict[str, list[Any]]:
    """``keys`` are those that the files set, and that are not the command's own."""
    filters = {key: [value] for key, value in keys.items() if key not in HOW_RUNS_ARE_MADE}
    if "repeats" in keys:
        filters["seed"] = list(seeds_from(keys.get("seed", 0), keys["repeats"]))
    if keys.keys() & {"algorithm._target_", "algorithm.name"}:
        from dpgen.evaluation.pipeline import as_pipeline

        filters["algorithm"] = [keys.get("algorithm.name") or as_pipeline(config["algorithm"]).record.name]
    return {key: values for key, values in filters.items() if key not in ("algorithm._target_", "algorithm.name")}


def with_step_names(filters: dict[str, Any]) -> dict[str, Any]:
    """A report knows ``[standardize,pca]`` as standardize+pca."""

    def named(steps: Any) -> Any:
        if not isinstance(steps, list):
            return steps
        return "+".join(str(step.get("name") if isinstance(step, dict) else step) for step in steps) or "none"

    listed = filters.get("preprocess")
    return filters | {"preprocess": list(map(named, listed))} if isinstance(listed, list) else filters

"""Hydra's own keys. Each one works, or is refused by name."""

from typing import Any

from dpgen.cli.composition import Composed, flattened
from dpgen.errors import SpecError

WORKING = (
    "hydra/launcher",
    "hydra.launcher",
    "hydra.mode",
    "hydra.searchpath",
    "hydra.sweeper.params",
    "hydra.job.name",
    "hydra.job.env_set",
    "hydra.job.env_copy",
    "hydra.job.config.override_dirname",
    "hydra.job.chdir",  # the output folder is the current one, so a job is there already
)
FILLED_IN = ("hydra.runtime", "hydra.overrides", "hydra.job.override_dirname", "hydra.job.config_name")
REASONS = {
    ("launcher",): "no launcher is chosen. Add hydra/launcher=joblib or hydra/launcher=submitit_slurm",
    ("run", "sweep", "output", "output_subdir"): (
        "dpgen makes no folder for a job. Set out= for what it stores, "
        "or hydra.launcher.submitit_folder for the logs of Slurm"
    ),
    ("sweeper",): "dpgen runs every combination itself. List the values as key=1,2,3 or in hydra.sweeper.params",
    ("callbacks",): "dpgen calls no callbacks. With json=true it prints each run as it ends",
    ("job_logging", "hydra_logging", "verbose"): "dpgen writes no log",
}


def is_hydra_key(key: str) -> bool:
    return key.lstrip("+~").startswith(("hydra.", "hydra/"))


def runs_here(launcher: Any) -> bool:
    """Hydra's basic launcher stands for dpgen's own process."""
    if not isinstance(launcher, dict) or "_target_" not in launcher:
        raise SpecError("hydra.launcher cannot be removed or replaced; choose one with hydra/launcher=")
    return launcher["_target_"].endswith(".BasicLauncher")


def check_hydra_keys(keys: list[str], composed: Composed, defaults: Composed) -> None:
    """A key that does not work may still be set to what dpgen does anyway."""
    values, usual = (flattened(each.hydra, "hydra.") | each.choices for each in (composed, defaults))
    silent = [f"hydra/{log}_logging" for log in ("job", "hydra") if values[f"hydra/{log}_logging"] == "disabled"]
    has_no_launcher = runs_here(composed.hydra["launcher"])
    for key in keys:
        leaves = [leaf for leaf in values | usual if f"{leaf}.".startswith(f"{key}.")]
        changed = any(values.get(leaf) != usual.get(leaf) for leaf in leaves)
        works = key.startswith(WORKING) and not (key.startswith("hydra.launcher.") and has_no_launcher)
        if key.startswith(FILLED_IN) or (changed and not works and key not in silent):
            section = key[len("hydra.") :].partition(".")[0]
            reason = next((text for names, text in REASONS.items() if section in names), "dpgen does not use it")
            raise SpecError(f"{key} cannot be set: {reason}")


def shared_settings(composed: Composed) -> dict[str, Any]:
    """Those that hold for a whole sweep."""
    hydra = composed.hydra
    return {
        "hydra.launcher": hydra["launcher"],
        "hydra.sweeper.params": hydra["sweeper"].get("params") or {},
        "hydra.job.env_set": hydra["job"]["env_set"],
    }


def of_job(composed: Composed, chosen: dict[str, Any], index: int | None) -> dict[str, Any]:
    """What ``${hydra:...}`` can name, in one job or, without an index, in the whole sweep."""
    hydra = {key: composed.hydra[key] for key in ("run", "sweep", "launcher", "mode", "runtime", "job")}
    form = hydra["job"]["config"]["override_dirname"]
    words = sorted(f"{key}{form['kv_sep']}{value}" for key, value in chosen.items() if key not in form["exclude_keys"])
    job = {"num": index, "id": index, "override_dirname": form["item_sep"].join(words)}
    job = dict.fromkeys(job, "???") if index is None else job
    return hydra | {"job": hydra["job"] | job, "runtime": hydra["runtime"] | {"output_dir": hydra["runtime"]["cwd"]}}

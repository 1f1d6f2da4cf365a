"""From the command line to jobs.

Hydra composes the YAML files once for each choice of config groups. The typed values are laid over that
for each job, which costs microseconds where composing again would cost tens of milliseconds.
"""

import copy
from dataclasses import replace
from pathlib import Path
from typing import Any

from dpgen.checks import one_of
from dpgen.cli import hydra_keys
from dpgen.cli.composition import GROUPS, Composed, Composer, flattened, quoted
from dpgen.cli.filters import filters_from, with_step_names
from dpgen.cli.interpolation import Resolver, escaped, referenced
from dpgen.cli.job import Job
from dpgen.cli.overlay import assign, remove, set_step_field
from dpgen.cli.overrides import TEXT_KEYS, Override, key_of, read_filter, read_override
from dpgen.errors import SpecError
from dpgen.studies.grid import combinations

Choices = tuple[tuple[str, Any], ...]


class Invocation:
    """One command line."""

    def __init__(self, composer: Composer, words: list[str], multirun: bool) -> None:
        self.composer, self._resolve = composer, Resolver()
        defaults = composer.defaults
        self._defaults = {group: None for group in GROUPS if group in defaults.choices} | defaults.config
        self._hydra_words = [word for word in words if hydra_keys.is_hydra_key(word)]
        self._composed: dict[Choices, Composed] = {}
        words = [word for word in words if word not in self._hydra_words]
        # The files that these choose may ask for a sweep, which decides how the other words are read.
        self._read([word for word in words if self._options(key_of(word))], multirun=True)
        self._first = self._compose(self._first_choices())
        params = hydra_keys.shared_settings(self._first)["hydra.sweeper.params"]
        words = [*(f"{key}={values}" for key, values in params.items()), *words]
        self._read(words, multirun or self._first.hydra["mode"] == "MULTIRUN")

    def _read(self, words: list[str], multirun: bool) -> None:
        self._multirun = multirun
        self._overrides: dict[str, Override] = {}
        self._filters: dict[str, list[Any]] = {}
        self._groups: dict[str, str] = {}
        """The config groups that the words choose, each with the + that it needs."""
        for key, word in {key_of(word): word for word in words}.items():  # the last one wins
            options = self._options(key)
            if self._is_filter(key) and not (options or word.startswith("~")):
                self._filters[key] = read_filter(word)
                continue
            self._overrides[key] = read_override(word, self.composer.command, multirun, options)
            if self._overrides[key].is_choice:
                self._groups[key] = "+" if word.startswith("+") and key not in self.composer.groups else ""

    def _options(self, key: str) -> list[str]:
        is_value = key in TEXT_KEYS or (key in GROUPS and key not in self._defaults)
        return [] if is_value else self.composer.options(key.partition("@")[0])

    def _is_filter(self, key: str) -> bool:
        """A command whose YAML has ``where`` gets there every key that is not its own, and checks them itself."""
        return "where" in self._defaults and key.partition(".")[0] not in self._defaults

    def _first_choices(self) -> Choices:
        return tuple((key, self._overrides[key].values[0]) for key in self._groups)

    def group_words(self, choices: Choices | None = None) -> list[str]:
        """What Hydra itself is given. The choice of none in one of dpgen's groups is laid over afterwards."""
        words = list(self._hydra_words)
        for key, choice in self._first_choices() if choices is None else choices:
            if choice is not None:
                text = f"[{','.join(map(quoted, choice))}]" if isinstance(choice, tuple) else quoted(choice)
                words.append(f"{self._groups[key]}{key}={text}")
            elif key not in GROUPS and not self._groups[key]:
                words.append(f"~{key}")
        return words

    def _compose(self, choices: Choices) -> Composed:
        if choices in self._composed:
            return self._composed[choices]
        composed = self.composer.compose(self.group_words(choices))
        set_keys = {key: value for key, value in composed.set_keys.items() if not hydra_keys.is_hydra_key(key)}
        own = [*map(key_of, self._hydra_words), *filter(hydra_keys.is_hydra_key, composed.set_keys)]
        hydra_keys.check_hydra_keys(own, composed, self.composer.defaults)
        config, typed = self._defaults | composed.config, dict(choices)
        for group in GROUPS:
            # A file may name an option as a plain value, or give a _target_ that would outlast a typed choice.
            choice = typed.get(group, config.get(group))
            is_overlaid = isinstance(config.get(group), str) or f"{group}._target_" in set_keys
            if is_overlaid and isinstance(choice, str) and choice in self.composer.options(group):
                config[group] = self.composer.node(group, choice)
                set_keys = {key: value for key, value in set_keys.items() if not key.startswith(f"{group}.")}
                composed.choices[group] = choice
        set_keys = {key: value for key, value in set_keys.items() if "." in key or value not in (None, "???")}
        self._composed[choices] = replace(composed, config=config, set_keys=set_keys)
        return self._composed[choices]

    def jobs(self) -> list[Job]:
        """One job for each combination of the swept values."""
        jobs = self._combined()
        # A typed pattern is matched as it is read. One from a file or an interpolation is known only now.
        data = {str(job.config.get("data")) for job in jobs}
        if not any("*" in path and not Path(path).exists() for path in data) or "data" in self._swept():
            return jobs
        if len(data) > 1:
            raise SpecError("data with a * must be the same in all the jobs of a sweep; run them one at a time")
        self._overrides["data"] = read_override(f"data={data.pop()}", self.composer.command, self._multirun, [])
        return self._combined()

    def _combined(self) -> list[Job]:
        if "json" in (swept := self._swept()):
            raise SpecError("json cannot be swept, since a command has one output")
        every = combinations({key: override.values for key, override in self._overrides.items()})
        return [self._job(index, chosen, swept) for index, chosen in enumerate(every)]

    def _first_values(self) -> dict[str, Any]:
        return {key: override.values[0] for key, override in self._overrides.items()}

    def _swept(self) -> list[str]:
        return [key for key, override in self._overrides.items() if len(override.values) > 1]

    def _overlaid(self, chosen: dict[str, Any]) -> tuple[Composed, dict[str, Any], dict[str, Any]]:
        """What Hydra composed; that with the chosen values, not yet interpolated; and the keys that are set."""
        composed = self._compose(tuple((key, chosen[key]) for key in self._groups))
        config, typed = copy.deepcopy(composed.config), dict(composed.set_keys)
        # A group comes before its fields, in whatever order they were typed.
        for key, value in sorted(chosen.items(), key=lambda item: item[0].count(".")):
            override = self._overrides[key]
            if key in self._groups and key not in GROUPS:
                continue
            if override.deletes or (key in self._groups and value is None):
                remove(config, key, override.values[0], self._defaults)
                typed = {its: value for its, value in typed.items() if not f"{its}.".startswith(f"{key}.")}
            elif key in self._groups:
                typed[key] = value
            elif key.startswith("preprocess."):
                if not set_step_field(config, key, value) and not self._any_job_has_step(key):
                    raise SpecError(f"{key} names no step of preprocess=; write preprocess=[pca] preprocess.pca.FIELD=")
            else:
                is_fields = key in GROUPS and isinstance(value, dict)
                for leaf, item in (flattened(value, f"{key}.") if is_fields else {key: value}).items():
                    assign(config, leaf, escaped(item, {*config, *chosen, "hydra"}) if override.is_text else item)
                    typed[leaf] = item
        return composed, config, typed

    def _any_job_has_step(self, key: str) -> bool:
        lists = self._overrides["preprocess"].values if "preprocess" in self._overrides else []
        return any(set_step_field({"preprocess": copy.deepcopy(steps)}, key, None) for steps in lists)

    def _job(self, index: int, chosen: dict[str, Any], swept: list[str]) -> Job:
        composed, config, typed = self._overlaid(chosen)
        in_use = referenced(config | {"hydra": hydra_keys.shared_settings(composed)})
        hydra = {"hydra": hydra_keys.of_job(composed, chosen, index)} if "hydra" in in_use else {}
        config = self._resolve(config, hydra)
        helpers = in_use - self._defaults.keys()  # a key of the user's own may serve in interpolations
        typed = {key: value for key, value in typed.items() if key.partition(".")[0] not in helpers}
        if "where" in config:
            values = typed | flattened(config)  # interpolated, apart from the choices of groups
            filters = filters_from({key: values[key] for key in typed if self._is_filter(key)}, config)
            config["where"] = with_step_names(flattened(config["where"]) | filters | self._filters)
            typed = {key: value for key, value in typed.items() if not self._is_filter(key)}
        for key in typed:
            if key.partition(".")[0] not in self._defaults:
                one_of("key", key.partition(".")[0], self._defaults)
            if key in TEXT_KEYS and type(config.get(key)) in (int, float):  # as YAML read it
                config[key] = str(config[key])
        job = Job(index, config, typed, {key: chosen[key] for key in swept})
        # A launcher needs out for its own files.
        if "out" in typed and "out" not in in_use and hydra_keys.runs_here(composed.hydra["launcher"]):
            _check_out(self.composer.command, job)
        return job

    def settings(self) -> tuple[dict[str, Any], dict[str, str]]:
        """The launcher's settings and the environment variables, interpolated. Call it after ``jobs``."""
        settings = hydra_keys.shared_settings(self._first)
        for composed in self._composed.values():
            for key, value in hydra_keys.shared_settings(composed).items():
                if value != settings[key]:
                    raise SpecError(f"{key} must be the same in all the files of a sweep; run them one at a time")
        del settings["hydra.sweeper.params"]
        if varying := referenced(settings) & {key.partition(".")[0] for key in self._swept()}:
            raise SpecError(f"hydra's settings hold for a whole sweep, so they cannot use the swept {min(varying)}")
        context = self._overlaid(self._first_values())[1] | {key.partition(".")[0]: "???" for key in self._swept()}
        settings = self._resolve(settings, context | {"hydra": hydra_keys.of_job(self._first, {}, None)})
        return settings["hydra.launcher"], {name: str(value) for name, value in settings["hydra.job.env_set"].items()}

    def shown(self, resolve: bool) -> dict[str, Any]:
        """The first job's config, with Hydra's under ``hydra``."""
        job = self.jobs()[0]
        composed, config, _ = self._overlaid(self._first_values())
        config = dict(job.config) if resolve else config | {key: job[key] for key in config.keys() & {"where"}}
        hydra = composed.hydra | hydra_keys.of_job(composed, self._first_values(), 0)
        hydra = {key: value for key, value in hydra.items() if key not in ("help", "hydra_help")}
        if resolve:
            hydra = self._resolve({"hydra": hydra}, escaped(job.config))["hydra"]
        return {"hydra": hydra} | config | dict.fromkeys(job.idle_defaults())


def _check_out(command: str, job: Job) -> None:
    """Where nothing goes under ``out``, it may still say, truly, where the command's own paths lie."""
    paths = [job.path(key) for key in ("data", "file") if job.config.get(key) is not None]
    stores = command not in ("animate", "demo", "export", "gallery", "plot", "posterior", "score", "verify")
    if stores and not (command == "run" and paths):
        return
    if not any(path.resolve().is_relative_to(job.path("out").resolve()) for path in paths):
        where = "writes to file=, as typed" if "file" in job.config else "keeps runs in the folder of their dataset"
        raise SpecError(f"out={job['out']} would have no effect: this command stores no dataset, and dpgen {where}")

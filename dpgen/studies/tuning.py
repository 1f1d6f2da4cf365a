"""Which data an algorithm is tuned on. They are never those of the run that is reported."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from dpgen.checks import one_of, whole
from dpgen.errors import SpecError
from dpgen.evaluation.records import Search
from dpgen.evaluation.scores import all_scores
from dpgen.fingerprint import digest
from dpgen.generation.spec import Spec
from dpgen.plugins import plain
from dpgen.storage.reading import StoredDataset
from dpgen.studies.related import Relative
from dpgen.studies.tasks import DatasetPlan, RunTask, ToGenerate, ToLoad
from dpgen.studies.trials import TunedTask, Tuner

TUNING_SEEDS = range(900_000_000, 900_001_000)
"""No tuned run is ever reported on one of these, so no sweep can report what another was tuned on."""
TUNING_FOLDER = ".tuning"
"""Under ``out``: the datasets that were generated to tune on."""
MAX_TRIALS, MAX_SEEDS = 1000, 100


def search_from(tune: Any) -> Search | None:
    """From ``tune=``: a number of trials, or a dict of ``trials``, ``seeds`` and ``metric``. None and 0 are off."""
    if not isinstance(tune, Mapping):
        return None if tune is None or whole("tune", tune, 0, MAX_TRIALS) == 0 else Search(trials=int(tune))
    for key in tune:
        one_of("key", key, ("trials", "seeds", "metric"), prefix="tune.")
    metrics = [name for name, score in all_scores().items() if score.reference]
    return Search(
        trials=whole("tune.trials", tune.get("trials"), high=MAX_TRIALS),
        seeds=whole("tune.seeds", tune.get("seeds", Search.seeds), high=MAX_SEEDS),
        metric=one_of("tune.metric", tune.get("metric", Search.metric), metrics),
    )


class Collection:
    """Stored datasets, each of which is tuned on the others."""

    def __init__(self, folders: Iterable[Path]) -> None:
        self._folders = list(dict.fromkeys(folders))
        self._others: dict[Path, list[int]] = {}

    @cached_property
    def _members(self) -> dict[Path, Relative]:
        """By name, so that the order in which they were listed changes nothing."""
        datasets = sorted(map(StoredDataset, self._folders), key=lambda data: data.folder.resolve().name)
        return {data.folder.resolve(): Relative(data) for data in datasets}

    @cached_property
    def _scored(self) -> list[Relative]:
        """A score says nothing on data without labels, and little on one cluster."""
        return [member for member in self._members.values() if (member.data.k_true or 0) > 1]

    @property
    def plans(self) -> list[ToLoad]:
        return [ToLoad.of(member.data) for member in self._scored]

    def others(self, folder: Path) -> list[int]:
        """Which of ``plans`` may tune what is reported on this dataset."""
        if folder not in self._others:
            own = self._members[folder.resolve()]
            self._others[folder] = [i for i, it in enumerate(self._scored) if it is not own and not it.is_related(own)]
        if not self._others[folder]:
            raise SpecError(
                f"tune= needs other labelled datasets to tune on, and has none for {folder}: tuning on a dataset "
                "itself, a copy, a twin or the same seed would inflate its score. Give a collection of datasets, or "
                "the keys that generate one"
            )
        return self._others[folder]


class Tuners:
    """Gives each task of one call its tuned counterpart. Tasks that need the same trials share them."""

    def __init__(self) -> None:
        self._tuners: dict[Any, Tuner] = {}

    def task(self, default: RunTask, search: Search, collection: Collection) -> TunedTask:
        """Generated data are tuned on other seeds of their own spec, and stored data on the rest of the collection."""
        plan = default.dataset
        if isinstance(plan, ToGenerate):
            return self.on_seeds(default, search, [plan.spec], plan.out)
        assert isinstance(plan, ToLoad)
        among = collection.others(plan.folder)
        return self._tuner(default, search, collection, lambda: collection.plans).task(default, among)

    def on_seeds(
        self, default: RunTask, search: Search, specs: Sequence[Spec], out: Path, first: int = TUNING_SEEDS[0]
    ) -> TunedTask:
        """Tuned once on all these specs together, each at ``search.seeds`` seeds that count up from ``first``."""
        seeds = range(first, first + search.seeds)
        assert seeds[0] in TUNING_SEEDS and seeds[-1] in TUNING_SEEDS
        if default.seed in TUNING_SEEDS:
            raise SpecError(
                f"seeds from {TUNING_SEEDS[0]:,} to {TUNING_SEEDS[-1]:,} are kept for tuning; report on other seeds"
            )

        def plans() -> list[ToGenerate]:
            return [ToGenerate(spec.with_seed(seed), out / TUNING_FOLDER) for spec in specs for seed in seeds]

        data = digest([[spec.describe() | {"seed": first} for spec in specs], str(out)])
        return self._tuner(default, search, data, plans, seeds).task(default)

    def _tuner(
        self,
        task: RunTask,
        search: Search,
        data: Hashable,
        plans: Callable[[], Sequence[DatasetPlan]],
        seeds: Sequence[int] = (),
    ) -> Tuner:
        pipeline = task.pipeline
        space = repr(plain(pipeline.search_space)), pipeline.fixed
        algorithm = pipeline.record.identity, pipeline.record.code, pipeline.chose_steps, space
        if (key := (algorithm, search, data, task.timeout, task.workers)) not in self._tuners:
            self._tuners[key] = Tuner(pipeline, search, plans(), seeds)
        return self._tuners[key]

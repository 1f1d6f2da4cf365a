"""Times that can be compared: from one machine, on the same datasets."""

import math
from dataclasses import dataclass
from statistics import median

from dpgen.reporting.comparison.grid import Case, Entrant, Grid


@dataclass(frozen=True)
class Times:
    machine: str | None
    """The one with the most runs."""
    datasets: int
    seconds: dict[Entrant, float]
    """Medians, in which a run that did not finish is the slowest. There is none where half did not."""

    @classmethod
    def of(cls, grid: Grid) -> "Times":
        machine = max(sorted(grid.machines), key=grid.machines.__getitem__, default=None)
        timed = [
            entrant
            for entrant in grid.entrants
            if any(run.get("seconds") is not None and run.get("machine") == machine for run in entrant.runs)
        ]
        cases = [
            case
            for case in grid.cases
            if all(run.get("machine") == machine for entrant in timed for run in case.finished(entrant))
        ]
        medians = {entrant: median(_seconds(case, entrant) for case in cases) for entrant in timed if cases}
        return cls(machine, len(cases), {entrant: value for entrant, value in medians.items() if value < math.inf})


def _seconds(case: Case, entrant: Entrant) -> float:
    times = [run.get("seconds") if run["status"] == "ok" else None for run in case.cells.get(entrant, [])]
    return median(math.inf if time is None else time for time in times or [None])

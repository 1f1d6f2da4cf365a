"""One module a command, named like its file in conf/. Each has two functions:

``tasks(job)`` checks the input and returns the work, without writing anything;
``show(outcomes)`` is the text for a person, where ``json=true`` prints the rows instead.
A third, ``split(job)``, may first cut a job into several. Where jobs share work, ``planner(jobs)`` stands in
place of ``tasks``, and returns that function. A command with work of its own around the jobs has only
``conduct(jobs, execute)``, which returns a ``Summary``.
"""

from collections.abc import Callable
from dataclasses import dataclass

from dpgen.cli.job import Job, Outcome, Row, Task

Execute = Callable[[list[Job], Callable[[Job], list[Task]]], list[Outcome]]
"""Runs the tasks of some jobs, wherever the launcher says, and returns their outcomes in the jobs' order."""


@dataclass(frozen=True)
class Summary:
    """What a command prints last."""

    text: str
    row: Row | None = None
    """With ``json=true``, in place of the text."""


def lines(outcomes: list[Outcome], describe: Callable[[Row], str]) -> str:
    """A line for each outcome: its description, or why it failed."""

    def line(outcome: Outcome) -> str:
        if outcome.row.get("status") != "failed":
            return describe(outcome.row)
        where = "".join(f"{key}={value} " for key, value in outcome.job.swept.items())
        return f"{where}failed: {outcome.row['reason']}"

    return "\n".join(map(line, outcomes))

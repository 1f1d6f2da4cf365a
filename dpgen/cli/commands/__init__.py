"""One module a command, named like its file in conf/. Each has two functions:

``tasks(job)`` checks the input and returns the work, without writing anything;
``show(outcomes)`` is the text for a person, where ``json=true`` prints the rows instead.
A third, ``split(job)``, may first cut a job into several. Where jobs share work, ``planner(jobs)`` stands in
place of ``tasks``, and returns that function.
"""

from collections.abc import Callable

from dpgen.cli.job import Outcome, Row


def lines(outcomes: list[Outcome], describe: Callable[[Row], str]) -> str:
    """A line for each outcome: its description, or why it failed."""

    def line(outcome: Outcome) -> str:
        if outcome.row.get("status") != "failed":
            return describe(outcome.row)
        where = "".join(f"{key}={value} " for key, value in outcome.job.swept.items())
        return f"{where}failed: {outcome.row['reason']}"

    return "\n".join(map(line, outcomes))

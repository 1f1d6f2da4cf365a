"""The program's entry point."""

import argparse
import atexit
import gc
import importlib
import json
import os
import signal
import sys
import warnings
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from dpgen.cli.catalogue import DEFAULT_COMMAND, commands, help_text
from dpgen.cli.terminal import escape_unprintable, write_line
from dpgen.errors import SpecError

if TYPE_CHECKING:
    from dpgen.cli.config import Invocation

INFO = ["all", "config", "defaults", "defaults-tree", "plugins", "searchpath"]


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise SpecError(f"{message}. Settings are written key=value; see --help")


def _parse(argv: list[str] | None) -> argparse.Namespace:
    parser = _Parser(prog="dpgen", add_help=False, allow_abbrev=False)
    parser.add_argument("words", nargs="*")
    parser.add_argument("-m", "--multirun", action="store_true")
    parser.add_argument("-r", "--run", action="store_false", dest="multirun", default=False)
    parser.add_argument("-h", "--help", action="store_true")
    parser.add_argument("--version", action="store_true")
    parser.add_argument("-cd", "--config-dir", type=_folder)
    parser.add_argument("-cp", "--config-path", type=_folder)
    parser.add_argument("-cn", "--config-name")
    parser.add_argument("-c", "--cfg", choices=["job", "hydra", "all"])
    parser.add_argument("-p", "--package")
    parser.add_argument("--resolve", action="store_true")
    parser.add_argument("-i", "--info", nargs="?", const="all", choices=INFO)
    options = parser.parse_intermixed_args(argv)
    bare = [word for word in options.words if "=" not in word and not word.startswith("~")]
    options.command = bare.pop(0) if bare and bare[0] in commands() else None
    if bare and bare[0] == options.words[0]:
        from dpgen.checks import one_of

        one_of("command", bare[0], commands())
    if bare:
        raise SpecError(f"'{bare[0]}' is not key=value; put quotes around a value that holds spaces")
    if (options.resolve or options.package) and not options.cfg:
        raise SpecError("--resolve and --package go with --cfg, as in --cfg job --resolve")
    options.words = [word for word in options.words if word != options.command]
    return options


def _folder(text: str) -> Path:
    if not (folder := Path(text).expanduser()).is_dir():
        raise argparse.ArgumentTypeError(f"it must be a folder, and {text} is not")
    return folder


def _execute(options: argparse.Namespace) -> int:
    # Collecting garbage while the libraries load, and again at exit, would take a fifth of a short command.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # Imported here, so that --help does not wait for them.
    from dpgen.cli.composition import Composer
    from dpgen.cli.config import Invocation

    # A user's own classes are found in the current folder, as under python -m, and beside their configs.
    sys.path.append(str(Path.cwd()))
    paths = [word for word in options.words if word.lstrip("+").startswith("hydra.searchpath=")]
    searchpath = paths[-1].partition("=")[2] if paths else None
    composer = Composer(options.command, options.config_name, options.config_path, options.config_dir, searchpath)
    sys.path.extend(map(str, composer.user_folders))
    invocation = Invocation(composer, [word for word in options.words if word not in paths], options.multirun)
    if not (options.cfg or options.info):
        return _run(invocation)
    from dpgen.cli.inspection import config_text, info_text

    if options.info:
        write_line(info_text(invocation, options.info), sys.stdout)
    if options.cfg:
        write_line(config_text(invocation, options.cfg, options.package, options.resolve), sys.stdout)
    return 0


def _run(invocation: "Invocation") -> int:
    from dpgen.checks import flag
    from dpgen.cli.commands import Summary
    from dpgen.cli.job import Job, Outcome, Task
    from dpgen.cli.sweep import run_jobs
    from dpgen.machine import environment, held_to, thread_count

    jobs = invocation.jobs()
    launcher, variables = invocation.settings()
    as_json = flag("json", jobs[0]["json"])
    limits = [thread_count(job["workers"]) for job in jobs if job["workers"] is not None]
    outcomes: list[Outcome] = []
    stdout = sys.stdout

    def execute(jobs: list[Job], tasks_of: Callable[[Job], list[Task]]) -> list[Outcome]:
        for outcome in run_jobs(jobs, tasks_of, launcher, variables):
            outcomes.append(outcome)
            if as_json:
                write_line(json.dumps(outcome.row, allow_nan=False), stdout)
        return sorted(outcomes, key=lambda outcome: outcome.job.index)

    with (
        environment(variables),
        held_to(max(limits) if len(limits) == len(jobs) else None),
        redirect_stdout(sys.stderr if as_json else stdout),  # a user's own code may print
    ):
        command = importlib.import_module(f"dpgen.cli.commands.{invocation.composer.command}")
        if hasattr(command, "conduct"):
            summary = command.conduct(jobs, execute)
        else:
            jobs = [part for job in jobs for part in command.split(job)] if hasattr(command, "split") else jobs
            done = execute(jobs, command.planner(jobs) if hasattr(command, "planner") else command.tasks)
            summary = Summary("" if as_json else command.show(done))
    if text := (summary.row and json.dumps(summary.row)) if as_json else summary.text:
        write_line(text, stdout)
    return int(any(outcome.row.get("status") in ("failed", "timeout") for outcome in outcomes))


def main(argv: list[str] | None = None) -> int:
    """Run a command line, and return the exit status."""
    escape_unprintable(sys.stdout)
    try:
        options = _parse(argv)
        if options.help or options.version:
            from dpgen import __version__

            text = help_text(options.command or DEFAULT_COMMAND) if options.help else f"dpgen {__version__}"
            write_line(text, sys.stdout)
            return 0
        # A polite kill unwinds like Ctrl-C, so that unfinished files are removed.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: print(f"dpgen: note: {message}", file=sys.stderr)
            return _execute(options)
    except SpecError as error:
        print(f"dpgen: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("dpgen: interrupted. What was finished is kept; run the command again to resume", file=sys.stderr)
        return 130
    except BrokenPipeError:  # the reader has left, as head does; keep Python from flushing again at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141

"""The program's entry point."""

import argparse
import importlib
import json
import os
import signal
import sys
import warnings
from contextlib import redirect_stdout
from pathlib import Path
from typing import NoReturn

from dpgen.cli.catalogue import DEFAULT_COMMAND, commands, help_text
from dpgen.errors import SpecError
from dpgen.resources import CONF


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise SpecError(f"{message}. Settings are written key=value; see --help")


def _parse(argv: list[str] | None) -> argparse.Namespace:
    parser = _Parser(prog="dpgen", add_help=False, allow_abbrev=False)
    parser.add_argument("words", nargs="*")
    parser.add_argument("-m", "--multirun", action="store_true")
    parser.add_argument("-h", "--help", action="store_true")
    parser.add_argument("--version", action="store_true")
    parser.add_argument("-cd", "--config-dir", type=Path)
    parser.add_argument("-c", "--cfg", choices=["job", "hydra"])
    options = parser.parse_intermixed_args(argv)
    bare = [word for word in options.words if "=" not in word]
    options.command = bare[0] if bare else DEFAULT_COMMAND
    if options.command not in commands():
        from dpgen.checks import one_of

        if options.words[0] == options.command:
            one_of("command", options.command, commands())
        bare.insert(0, DEFAULT_COMMAND)
    if len(bare) > 1:
        raise SpecError(f"'{bare[1]}' is not key=value; put quotes around a value that holds spaces")
    if options.config_dir and not options.config_dir.is_dir():
        raise SpecError(f"--config-dir must be a folder, and {options.config_dir} is not")
    return options


def _execute(options: argparse.Namespace) -> int:
    # Imported here, so that --help does not wait for them.
    from hydra import initialize_config_dir
    from omegaconf import OmegaConf

    from dpgen.checks import flag
    from dpgen.cli.config import Invocation
    from dpgen.cli.sweep import run_jobs

    # A user's own classes are found in the current folder, as under python -m, and beside their configs.
    sys.path.extend(str(folder.resolve()) for folder in (Path(), options.config_dir) if folder)
    arguments = [word for word in options.words if "=" in word]
    with initialize_config_dir(str(CONF), version_base="1.3"):
        invocation = Invocation(options.command, arguments, options.multirun, options.config_dir)
        jobs = invocation.jobs()
        if options.cfg:
            shown = jobs[0].config if options.cfg == "job" else invocation.compose([], with_hydra=True).hydra
            print(OmegaConf.to_yaml(shown), end="")
            return 0
        as_json = flag("json", jobs[0]["json"])
        command = importlib.import_module(f"dpgen.cli.commands.{options.command}")
        if hasattr(command, "split"):
            jobs = [part for job in jobs for part in command.split(job)]
        outcomes, stdout = [], sys.stdout
        with redirect_stdout(sys.stderr if as_json else stdout):  # a user's own code may print
            tasks_of = command.planner(jobs) if hasattr(command, "planner") else command.tasks
            for outcome in run_jobs(invocation, jobs, tasks_of):
                outcomes.append(outcome)
                if as_json:
                    print(json.dumps(outcome.row, allow_nan=False), file=stdout, flush=True)
    if not as_json and (text := command.show(sorted(outcomes, key=lambda outcome: outcome.job.index))):
        print(text)
    return int(any(outcome.row.get("status") in ("failed", "timeout") for outcome in outcomes))


def main(argv: list[str] | None = None) -> int:
    """Run a command line, and return the exit status."""
    try:
        options = _parse(argv)
        if options.help or options.version:
            from dpgen import __version__

            print(help_text(options.command) if options.help else f"dpgen {__version__}")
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

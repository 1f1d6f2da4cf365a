"""Any program as an algorithm, through files."""

import functools
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from dpgen.arrays import Floats
from dpgen.checks import one_of, set_fields
from dpgen.errors import SpecError
from dpgen.evaluation.algorithms import Algorithm, Fit, Given
from dpgen.evaluation.dependencies import file_versions
from dpgen.evaluation.processes import cause_of_exit
from dpgen.evaluation.records import AlgorithmRecord
from dpgen.plugins import plain, without_defaults

PLACEHOLDER = re.compile(r"\{([A-Za-z_]\w*)\}")
FILLED_IN = ("input", "output", "seed", "k")


@dataclass(frozen=True, init=False)
class Command(Algorithm):
    """Runs a command line such as ``Rscript fit.R {input} {output}``, with no shell.

    The program reads the features from ``{input}`` and writes one label a row to ``{output}``. ``{seed}`` and
    ``{k}`` are filled in too; ``{k}`` marks the run as given K. dpgen cannot see what a program reads, so it runs
    every time. With a ``version``, stored runs are reused until that, the line or a file that it names changes.

    Any other keyword is a parameter of the program: ``eps=0.3`` fills in ``{eps}``.
    """

    run: str = ""
    format: str = "csv"
    name: str = "command"
    version: str | None = None
    noise: int | str | None = None
    """The label by which the program marks noise, such as 0; negative numbers and the word noise when unset."""
    parameters: dict[str, Any] = field(default_factory=dict)

    def __init__(
        self,
        run: str = run,
        format: str = format,
        name: str = name,
        version: str | None = version,
        noise: int | str | None = noise,
        **parameters: Any,
    ) -> None:
        set_fields(self, run=run, format=format, name=name, version=version, noise=noise, parameters=plain(parameters))
        if not (isinstance(self.run, str) and "{input}" in self.run and "{output}" in self.run):
            raise SpecError("algorithm.run must hold {input} and {output}, as in 'Rscript fit.R {input} {output}'")
        set_fields(self, name=str(self.name), format=one_of("algorithm.format", self.format, ["csv", "parquet", "npy"]))
        if operators := {"|", ">", "<", ">>", "&&", "||", ";", "2>&1"}.intersection(self._words):
            raise SpecError(f"algorithm.run has no shell to read {min(operators)}; put that line in a script")
        if not shutil.which(self._words[0]):
            raise SpecError(f"algorithm.run starts with {self._words[0]}, which is no program on the PATH")
        self._check_parameters()

    def _check_parameters(self) -> None:
        placeholders = set(PLACEHOLDER.findall(self.run)).difference(FILLED_IN)
        for key, value in self.parameters.items():
            if key in FILLED_IN:
                raise SpecError(f"dpgen fills in {{{key}}} itself; for algorithm.{key}, use another name")
            one_of("key", key, {*placeholders, "run", "format", "name", "version", "noise"}, prefix="algorithm.")
            if not isinstance(value, str | int | float):
                raise SpecError(f"algorithm.{key} must be one number or word, got {value!r}")
        for word in self._words:  # braces inside a longer word may be the program's own code
            found = PLACEHOLDER.fullmatch(word.rpartition("=")[2])
            if found and found[1] in placeholders.difference(self.parameters):
                raise SpecError(f"algorithm.run holds {found[0]}, which needs a value: add algorithm.{found[1]}=VALUE")

    def with_settings(self, changes: dict[str, Any]) -> "Command":
        for key in changes:
            one_of("key", key, self.parameters, prefix="algorithm.search_space.")
        return Command(self.run, self.format, self.name, self.version, self.noise, **self.parameters | changes)

    def _filled(self, **values: Any) -> list[str]:
        """The words, with their placeholders filled in. A value never becomes more than one word."""
        texts = {
            key: str(it).lower() if isinstance(it, bool) else str(it) for key, it in (self.parameters | values).items()
        }
        return [PLACEHOLDER.sub(lambda found: texts.get(found[1], found[0]), word) for word in self._words]

    @functools.cached_property
    def _words(self) -> list[str]:
        lexer = shlex.shlex(self.run, posix=True)
        lexer.whitespace_split, lexer.commenters = True, ""
        lexer.escape = "" if sys.platform == "win32" else "\\"  # there it parts the folders of a path
        try:
            return list(lexer)
        except ValueError as error:
            raise SpecError(f"algorithm.run cannot be split into words: {error}") from None

    def describe(self) -> AlgorithmRecord:
        named = [shutil.which(self._words[0]) or "", *(word.rpartition("=")[2] for word in self._filled()[1:])]
        parameters = {"run": self.run, "format": self.format} | ({} if self.noise is None else {"noise": self.noise})
        parameters |= self.parameters
        return AlgorithmRecord(
            name=self.name,
            kind="program",
            target=self.run,
            parameters=parameters,
            arguments=without_defaults(type(self), parameters),
            given_k=self.given_k,
            depends_on=file_versions(named) | ({} if self.version is None else {"version": str(self.version)}),
            unseen="dpgen cannot see what a program reads",
        )

    @property
    def given_k(self) -> bool:
        return "{k}" in self.run

    def cluster(self, X: Floats, given: Given) -> Fit:
        from dpgen.exchange.classes import NEGATIVE
        from dpgen.exchange.labels import LabelOptions, predictions, read_label_columns

        with tempfile.TemporaryDirectory() as name, tempfile.TemporaryFile() as log:
            source, answer = Path(name, f"input.{self.format}"), Path(name, "output.csv")
            _write_features(X, source)
            words = self._filled(input=source, output=answer, seed=given.seed, k=given.k)
            environment = os.environ | {"OMP_NUM_THREADS": str(given.threads)}
            start = time.perf_counter()
            code = subprocess.call(words, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=environment)
            seconds = time.perf_counter() - start
            if code or not answer.exists():
                log.seek(max(0, log.seek(0, os.SEEK_END) - 400))
                last_words = " ".join(log.read().decode(errors="replace").split())
                last_words = last_words.replace(str(source), "{input}").replace(str(answer), "{output}")
                cause = cause_of_exit(code) if code else "wrote nothing to {output}"
                raise SpecError(f"{words[0]} {cause}: {last_words}" if last_words else f"{words[0]} {cause}")
            try:
                options = LabelOptions(noise=NEGATIVE if self.noise is None else self.noise)
                columns = {it.name: predictions(it) for it in read_label_columns(answer, len(X), None, options)}
            except SpecError as error:
                raise SpecError(str(error).replace(str(answer), "{output}")) from None
        if len(columns) > 1:
            raise SpecError(f"{{output}} must hold one column of labels, and has {', '.join(columns)}")
        return Fit(next(iter(columns.values())), seconds=seconds)


def _write_features(X: Floats, path: Path) -> None:
    import pyarrow as pa
    from pyarrow import csv, parquet

    if path.suffix == ".npy":
        np.save(path, X)
    else:
        table = pa.table({f"x{j}": column for j, column in enumerate(X.T)})
        if path.suffix == ".parquet":
            parquet.write_table(table, path)
        else:
            with path.open("wb") as file:
                file.write(",".join(table.column_names).encode() + b"\n")  # pyarrow would quote the names
                csv.write_csv(table, file, csv.WriteOptions(include_header=False))

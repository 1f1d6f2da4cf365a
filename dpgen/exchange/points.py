"""A user's data file, with its labels, as a dataset in memory."""

import glob
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from dpgen.arrays import Floats, Ints
from dpgen.errors import SpecError
from dpgen.exchange.classes import Classes, Noise, read_classes
from dpgen.exchange.columns import NONE, are_distinct, are_row_numbers, id_keys
from dpgen.exchange.features import missing_error, read_features
from dpgen.exchange.formats import read_table
from dpgen.exchange.labels import LabelOptions, read_label_columns
from dpgen.exchange.roles import RoleOptions, assign_roles
from dpgen.exchange.table import ReadOptions, Table, is_text, listed, shown
from dpgen.generation.dataset import Dataset
from dpgen.labels import NOISE


@dataclass(frozen=True)
class Options:
    """The keys of ``import``."""

    layout: ReadOptions
    roles: RoleOptions
    labels: Sequence[Path]
    noise: Noise
    drop_missing: bool
    decimal_comma: bool


@dataclass(frozen=True)
class Points:
    data: Dataset
    notes: list[str]
    """An account of how the file was read."""
    dropped: int
    label_files: list[str]


def label_files(path: Path) -> list[Path]:
    """The labellings that clustbench and FCPS keep beside their points."""
    if found := re.fullmatch(r"(.*)\.data(\.gz)?", path.name):
        files = path.parent.glob(f"{glob.escape(found[1])}.labels*")
        own = [file for file in files if re.fullmatch(rf"\.labels\d+{found[2] or ''}", file.name[len(found[1]) :])]
        return sorted(own, key=lambda file: (len(file.name), file.name))
    return [path.with_suffix(".cls")] if path.suffix == ".lrn" and path.with_suffix(".cls").exists() else []


def read_points(path: Path, options: Options) -> Points:
    files = options.labels or (label_files(path) if options.roles.label is None else [])
    features, classes, ids, notes = _read_columns(path, options, files)
    pa.default_memory_pool().release_unused()  # the table's text, before X is made
    complete = np.logical_and.reduce([np.isfinite(values) for _, values in features])
    for found in classes:
        complete[found.missing()] = False
    if not complete.any():
        raise SpecError(f"every row of {path} has a missing value; leave the empty columns out with columns=[A,B]")
    if dropped := int(np.count_nonzero(~complete)):
        notes.append(f"dropped {dropped:,} of {len(complete):,} rows for their missing values")
    kept = complete if dropped else slice(None)
    numbered = [_numbered(found, found.rows[kept], options, notes) for found in classes]
    data = Dataset(
        _side_by_side([values[kept] for _, values in features]),
        numbered[0][0] if numbered else None,
        name=path.name,
        column_names=[name for name, _ in features],
        class_names=numbered[0][1] if numbered else None,
        other_labels=[labels for labels, _ in numbered[1:]],
        ids=None if ids is None or are_row_numbers(ids[kept]) else ids[kept],
    )
    return Points(data, notes, dropped, [file.name for file in files])


def _read_columns(
    path: Path, options: Options, files: Sequence[Path]
) -> tuple[list[tuple[str, Floats]], list[Classes], Ints | None, list[str]]:
    """The named features, the labellings, the ids and the notes. ``files`` hold labellings."""
    table = read_table(path, options.layout)
    if table.first_row_in_doubt:
        raise SpecError(f"{path} opens with {listed(_row(table, 0))}, which may be names; add header=true or false")
    _refuse_totals(table)
    roles = assign_roles(table, replace(options.roles, classes_elsewhere=bool(files)))
    features = read_features(table, roles, options.decimal_comma)
    advice = f"name the classes with label=, or import without them by label={NONE}"
    classes = [read_classes(table, j, options.noise, advice) for j in roles.classes]
    gaps = {j: np.flatnonzero(~np.isfinite(next(iter(columns.values())))) for j, columns in features.items()}
    gaps |= {j: found.missing() for j, found in zip(roles.classes, classes, strict=True)}
    if not options.drop_missing and (gaps := {j: rows for j, rows in gaps.items() if len(rows)}):
        raise missing_error(table, gaps)
    notes = table.notes + roles.notes
    notes += [f"{shown(table.names[j])} became {len(features[j]):,} one-hot columns" for j in roles.categories]
    ids = None if roles.id is None else id_keys(table.columns[roles.id])
    if ids is not None and not are_distinct(ids):
        ids = None
        notes.append("some rows share an id, so the ids are not kept")
    classes += [found for file in files for found in _classes_in(file, table.n, ids, options)]
    if classes:
        sources = ", ".join(file.name for file in files) or f"the column {table.listed(roles.classes)}"
        notes.append(f"the classes come from {sources}" + ("; a score is the best over them" if classes[1:] else ""))
    elif options.roles.label is None:
        notes.append("there are no labels, so it cannot be scored; name a column with label=, or give labels=")
    return [pair for columns in features.values() for pair in columns.items()], classes, ids, notes


def _side_by_side(columns: list[Floats]) -> Floats:
    """A block of rows at a time, which stays in the cache."""
    X, step = np.empty((len(columns[0]), len(columns))), max(1000, 2**16 // len(columns))
    for start in range(0, len(X), step):
        X[start : start + step] = np.array([values[start : start + step] for values in columns]).T
    return X


def _row(table: Table, row: int) -> list[str]:
    return [cells[row].as_py().strip() if is_text(cells) and cells[row].is_valid else "" for cells in table.columns]


def _refuse_totals(table: Table) -> None:
    for j, word in enumerate(_row(table, -1)):
        total = re.fullmatch(r"(?i)((grand )?totals?|sum|mean|average):?", word)
        if total and table.n > 1 and table.sample(j, table.n).count(word) == 1:
            raise table.error(table.n - 1, j, f"{shown(word)} marks a row that is not a point; remove it")


def _classes_in(file: Path, n: int, ids: Ints | None, options: Options) -> list[Classes]:
    found = []
    for name in options.roles.label or [None]:  # type: ignore[list-item]
        told = LabelOptions(name, noise=options.noise, allow_missing=options.drop_missing)
        columns = read_label_columns(file, n, ids, told)
        if len(columns) > 1:
            raise SpecError(f"{file} has the columns {listed([c.name for c in columns])}; choose with label=")
        found += columns
    return found


def _numbered(classes: Classes, rows: Ints, options: Options, notes: list[str]) -> tuple[Ints, list[str]]:
    """By first appearance in the rows that are kept, which ids may have put in another order. Adds to ``notes``."""
    negative = [label for label in classes.noise if isinstance(label, int) and label < 0]
    if len(negative) > 1 and options.noise is None:
        raise SpecError(
            f"{shown(classes.name)} has the negative labels {listed(negative)}; add noise=none if they are classes, "
            "or noise=negative if they mark outliers"
        )
    if classes.slips and options.roles.label is None:
        raise SpecError(f"{classes.slips[0]}. To take the classes as they stand, name their column with label=")
    first_rows = np.full(len(classes.values), len(rows))
    np.minimum.at(first_rows, rows, np.arange(len(rows)))
    present = [classes.values[i] for i in np.argsort(first_rows) if first_rows[i] < len(rows)]
    codes = {value: i for i, value in enumerate(dict.fromkeys(v for v in present if v not in classes.noise))}
    if not codes:
        raise SpecError(f"every label in {shown(classes.name)} means noise; see noise=, or import with label={NONE}")
    labels = np.array([codes.get(value, NOISE) for value in classes.values], dtype=np.int32)[rows]
    notes += classes.notes + classes.slips
    if outliers := np.count_nonzero(labels == NOISE):
        notes.append(f"the rows labelled {listed(classes.noise)} became outliers: {outliers:,} of {len(rows):,}")
    return labels, [str(value) for value in codes]

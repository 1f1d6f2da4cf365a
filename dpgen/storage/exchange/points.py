"""Reading a user's data file, and its labels, into memory."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dpgen.arrays import Floats, Ints
from dpgen.errors import SpecError
from dpgen.labels import NOISE
from dpgen.storage.exchange.classes import ABSENT, Classes
from dpgen.storage.exchange.features import feature_columns, missing_error
from dpgen.storage.exchange.formats import open_table
from dpgen.storage.exchange.ids import id_keys
from dpgen.storage.exchange.labels import LabelColumn, read_label_columns
from dpgen.storage.exchange.roles import NO_LABEL, Roles, assign_roles
from dpgen.storage.exchange.table import Rows, Table, is_text, listed, shown


@dataclass(frozen=True)
class Options:
    """The keys of ``import``."""

    labels: Path | None
    label: str | None
    columns: Sequence[str] | None
    drop_missing: bool
    header: bool | None
    decimal_comma: bool


@dataclass(eq=False)
class Points:
    blocks: list[Floats]
    """Runs of rows, each (dim, rows)."""
    column_names: list[str]
    ids: Ints | None
    notes: list[str]
    labels: Ints | None = None
    class_names: list[str] | None = None
    dropped: int = 0


def read_points(path: Path, options: Options) -> Points:
    table = open_table(path, options.header)
    if table.first_row_in_doubt:
        raise SpecError(
            f"{path} opens with the row 0, 1, ..., which pandas writes as a header; add header=true or false"
        )
    label_file = options.labels or (_clustbench_labels(path) if options.label is None else None)
    roles = assign_roles(table, options.label, options.columns, label_file is not None)
    points, complete, classes = _read_rows(table, roles, options)
    if label_file is not None:
        classes = _labels_from(label_file, points, len(complete), options)
    if classes is not None:
        complete &= classes.codes != ABSENT
    if not complete.any():
        raise SpecError(f"every row of {path} has a missing value; leave the empty columns out with columns=[A,B]")
    if not complete.all():
        _drop(points, complete)
    if classes is not None:
        _number_classes(points, classes, classes.codes[complete])
    elif options.label != NO_LABEL:
        points.notes.append("there are no labels, so it cannot be scored; name a column with label=, or give labels=")
    return points


def _clustbench_labels(path: Path) -> Path | None:
    labels = path.with_name(re.sub(r"\.data(\.gz)?$", r".labels0\1", path.name))
    return labels if labels != path and labels.exists() else None


def _read_rows(table: Table, roles: Roles, options: Options) -> tuple[Points, np.ndarray, LabelColumn | None]:
    """Also whether each row has all its features, and the classes if the table holds them."""
    advice = f"name the classes with label=, or import without them by label={NO_LABEL}"
    classes = None if roles.label is None else Classes(table, roles.label, advice)
    blocks, complete, codes, ids = [], [], [], []
    gaps: dict[int, tuple[int, int]] = {}
    if not options.decimal_comma:
        table.expect(roles.features, pa.float64())
    if roles.id is not None:
        table.expect_integers(roles.id)
    for rows in table:
        blocks.append(np.array(feature_columns(table, rows, roles.features, options.decimal_comma)))
        finite = np.isfinite(blocks[-1])
        absent = {roles.features[i]: ~finite[i] for i in np.flatnonzero(~finite.all(axis=1))}
        complete.append(finite.all(axis=0))
        if classes is not None and roles.label is not None:
            codes.append(classes.encode(rows))
            absent[roles.label] = codes[-1] == ABSENT
        for j, mask in absent.items():
            if count := int(np.count_nonzero(mask)):
                before, place = gaps.get(j, (0, rows.places[mask.argmax()]))
                gaps[j] = before + count, place
        if roles.id is not None:
            ids.append(id_keys(rows.cells[roles.id]))
    _refuse_totals(table, rows)
    if gaps and not options.drop_missing:
        raise missing_error(table, gaps)
    keys = np.concatenate(ids) if ids else None
    distinct = keys is not None and bool(np.diff(np.sort(keys)).all())
    points = Points(blocks, [table.names[j] for j in roles.features], keys if distinct else None, list(roles.notes))
    if classes is None or roles.label is None:
        return points, np.concatenate(complete), None
    name = table.names[roles.label]
    notes = [f"the classes come from the column {shown(name)}"]
    return points, np.concatenate(complete), LabelColumn(name, np.concatenate(codes), classes, False, notes)


def _refuse_totals(table: Table, last: Rows) -> None:
    for j, cells in enumerate(last.cells):
        word = str(cells[-1].as_py()) if is_text(cells) and len(cells) > 1 else ""
        if (
            re.fullmatch(r"(?i)((grand )?totals?|sum|mean|average):?", word)
            and pc.index(cells, word).as_py() == len(cells) - 1
        ):
            raise table.error(last.places[-1], j, f"{shown(word)} marks a row that is not a point; remove it")


def _labels_from(path: Path, points: Points, n: int, options: Options) -> LabelColumn:
    first, *others = read_label_columns(path, n, options.label, points.ids, options.drop_missing)
    if others:
        names = listed([column.name for column in (first, *others)])
        raise SpecError(f"{path} has the columns {names}; choose the classes with label=")
    first.notes.insert(0, f"the classes come from {path.name}")
    return first


def _drop(points: Points, kept: np.ndarray) -> None:
    start = 0
    for i, block in enumerate(points.blocks):
        points.blocks[i] = np.compress(kept[start : start + block.shape[1]], block, axis=1)
        start += block.shape[1]
    points.ids = None if points.ids is None else points.ids[kept]
    points.dropped = int(np.count_nonzero(~kept))
    points.notes.append(f"dropped {points.dropped:,} of {len(kept):,} rows for their missing values")


def _number_classes(points: Points, column: LabelColumn, codes: Ints) -> None:
    """By first appearance in the rows that are kept, which ids may have put in another order."""
    names = [str(name) for name in column.classes.codes]
    noise = [NOISE, *([column.classes.codes[0]] if column.zero_is_noise else [])]
    first_rows = np.full(len(names) + 1, len(codes))
    np.minimum.at(first_rows, codes, np.arange(len(codes)))
    first_rows[noise] = len(codes)
    order = np.argsort(first_rows)[: np.count_nonzero(first_rows < len(codes))].tolist()
    if not order:
        raise SpecError(f"every label in {shown(column.name)} means noise; import without them by label={NO_LABEL}")
    renumbered = np.full(len(names) + 1, NOISE, dtype=np.int32)
    renumbered[order] = np.arange(len(order))
    points.labels, points.class_names = renumbered[codes], [names[code] for code in order]
    points.notes += [*column.notes, *column.classes.doubts()]
    if outliers := np.count_nonzero(points.labels == NOISE):
        called = listed([*column.classes.noise_names, *["0"] * column.zero_is_noise])
        points.notes.append(f"the rows labelled {called} became outliers: {outliers:,} of {len(codes):,}")

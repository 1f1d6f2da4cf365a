"""Which columns of a data file are features, which holds the classes, and which are ids."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dpgen.errors import SpecError
from dpgen.storage.exchange.cells import is_label_name, is_number, is_word, whole_number
from dpgen.storage.exchange.ids import are_row_numbers, id_keys, id_rank, is_counter_name, is_id_name
from dpgen.storage.exchange.table import Table, is_text, listed, shown

NO_LABEL = "none"


@dataclass(frozen=True)
class Roles:
    features: list[int]
    label: int | None
    id: int | None
    notes: list[str]


def assign_roles(table: Table, label: str | None, columns: Sequence[str] | None, labels_elsewhere: bool) -> Roles:
    """What the user did not say is judged by the columns' names and first rows."""
    names, notes = table.names, []
    features = None if columns is None else [table.index(name) for name in columns]
    taken = set(features or ())
    others = [j for j in range(len(names)) if j not in taken]
    if labels_elsewhere:
        classes = _label_candidates(table, others)
        notes += [f"left out {listed([names[j] for j in classes])}, as the classes have their own file"] * bool(classes)
    elif label is None:
        classes = _label_candidates(table, others)
        if len(classes) > 1:
            choices = listed([names[j] for j in classes])
            raise SpecError(f"{table.path} may have its classes in any of {choices}; choose with label=")
    else:
        classes = [] if label == NO_LABEL and label not in names else [table.index(label)]
    ids = [j for j in others if j not in classes and _holds_ids(table, j)]
    if features is None:
        groups = _generated_groups(table)
        features = [j for j in others if j not in classes and j not in ids and j not in groups]
        notes += [f"left out {shown(names[j])}, which holds ids; columns= can name it" for j in ids + groups]
    elif len({*features, *classes}) < len(features) + len(classes):
        raise SpecError("columns must name each feature once, and not the column of labels")
    if not features:
        raise SpecError(f"{table.path} has no features among its columns {listed(names)}; name them with columns=")
    found = classes[0] if classes and not labels_elsewhere else None
    return Roles(features, found, min(ids, key=lambda j: id_rank(names[j]), default=None), notes)


def _sample(table: Table, j: int) -> list[str]:
    return [str(cell) for cell in table.head.cells[j][:1000].to_pylist()]


def _label_candidates(table: Table, columns: list[int]) -> list[int]:
    named = [j for j in columns if is_label_name(table.names[j])]
    last = len(table.names) - 1
    if last not in columns:
        return named
    if table.label is not None:
        return [last] if last in named else [*named, last]
    if not table.has_header and is_text(table.head.cells[last]):
        words = [is_word(cell) and any(map(str.isalpha, cell)) for cell in _sample(table, last)]
        return [last] * (2 * sum(words) > len(words))
    return named


def _holds_ids(table: Table, j: int) -> bool:
    name = table.names[j]
    if is_id_name(name) or (j == 0 and table.row_names):  # unless it is an inner diameter
        return not any(is_number(cell) and whole_number(cell) is None for cell in _sample(table, j))
    leads = j == 0 and table.untyped and not table.has_header and not table.path.name.endswith(".data.gz")
    if is_counter_name(name) or leads:
        cells = table.head.cells[j]
        if len(cells) < 5 or (id_keys(cells[:5]) < 0).any():
            return False
        keys = id_keys(cells)
        return len(np.unique(keys)) == len(keys) if is_counter_name(name) else are_row_numbers(keys)
    return False


def _generated_groups(table: Table) -> list[int]:
    """The column ``group`` of a generated points.parquet."""
    rest = {name: j for j, name in enumerate(table.names) if not re.fullmatch(r"x\d+", name)}
    return [rest["group"]] if rest.keys() == {"label", "group"} else []

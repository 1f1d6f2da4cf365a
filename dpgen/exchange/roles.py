"""Which columns of a data file are features, which hold the classes, and which are ids."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dpgen.errors import SpecError
from dpgen.exchange.cells import is_class_name, is_marked, is_word
from dpgen.exchange.columns import NONE, Kind, are_row_numbers, id_keys, kind_of, main_id
from dpgen.exchange.table import Table, shown

_IDS = (Kind.ID, Kind.NAME, Kind.REPEATED_ID)
_CODE_NAME = re.compile(r"(?i)^y$|type|kind|categor|class|label|cluster|group|outcome|diagnos")
_SERIAL_NAME = re.compile(r"(?i)(?<![a-z])(id|no|nr|number|code|key|serial|sample|subject|patient)(?![a-z]| of)")


@dataclass(frozen=True)
class RoleOptions:
    """What the user said of the columns."""

    label: Sequence[str] | None
    id: str | None
    columns: Sequence[str] | None
    categories: str
    classes_elsewhere: bool = False


@dataclass(frozen=True)
class Roles:
    features: list[int]
    categories: list[int]
    """The features that are one-hot encoded."""
    classes: list[int]
    id: int | None
    notes: list[str]


def assign_roles(table: Table, told: RoleOptions) -> Roles:
    """What the user did not say is judged by each column's kind. Where that leaves a doubt, the file is refused."""
    kinds = {j: kind_of(table, j) for j in range(len(table.names))}
    chosen = None if told.columns is None else [table.index(name) for name in told.columns]
    id_column = _named(table, [] if told.id is None else [told.id])
    classes = [] if told.classes_elsewhere else _named(table, told.label or [])
    named = [*(chosen or ()), *classes, *id_column]
    if len(named) > len(taken := set(named)):
        raise SpecError("columns must name each feature once, and not the column of labels or of ids")
    free = {j: kind for j, kind in kinds.items() if j not in taken}
    if told.label is None or told.classes_elsewhere:
        classes = _find_classes(table, free, told)
    ids = {j: kind for j, kind in free.items() if kind in _IDS and j not in classes and told.id != NONE}
    rest = [j for j in free if j not in ids and j not in classes]
    features = chosen or [j for j in rest if table.features is None or j in table.features]
    if chosen is None:
        features = [j for j in features if not _is_generated_group(table, j)]
        features = [j for j in features if kinds[j] is not Kind.CATEGORY or told.categories != "drop"]
        _refuse_doubts(table, {j: kinds[j] for j in features}, told, bool(classes))
    if not features:
        raise SpecError(f"{table.path} has no features among {table.listed(list(kinds))}; name them with columns=")
    left_out = {
        "as ids; columns= can name them": [*id_column, *ids],
        "as the classes have their own file": classes if told.classes_elsewhere else [],
        "as not among the features": sorted({*rest} - {*features}),
    }
    notes = [f"left out {table.listed(columns)}, {reason}" for reason, columns in left_out.items() if columns]
    categories = [j for j in features if told.categories == "onehot" and kinds[j] in (Kind.CATEGORY, Kind.NAME)]
    # Ids are part of a dataset's hash, and a column that columns= leaves out has no say in that unless it is an id.
    ids = {j: kind for j, kind in ids.items() if chosen is None or kind is not Kind.NAME}
    main = id_column[0] if id_column else main_id(table, ids)
    return Roles(features, categories, [] if told.classes_elsewhere else classes, main, notes)


def misleading_features(table: Table, labelled: bool) -> list[int]:
    """Of a table of features alone: those that import might take for something else, which export therefore marks."""
    kinds = {j: kind_of(table, j) for j in range(len(table.names))}
    return [
        j
        for j, name in enumerate(table.names)
        if (is_class_name(name) or name == "group" or not is_word(name) or kinds[j] in _IDS)
        or _may_be_ids(table, j, kinds)
        or (kinds[j] is Kind.CODE and not labelled)
    ]


def _is_generated_group(table: Table, j: int) -> bool:
    """The column ``group`` of a generated points.parquet."""
    if table.names[j] != "group" or table.features is not None or is_marked(table.first(j)):
        return False
    return {name for name in table.names if not re.fullmatch(r"x\d+", name)} == {"label", "group"}


def _named(table: Table, names: Sequence[str]) -> list[int]:
    return [table.index(name) for name in names if name != NONE or NONE in table.names]


def _find_classes(table: Table, free: dict[int, Kind], told: RoleOptions) -> list[int]:
    others = [j for j in free if j not in (table.features or ()) and j not in table.ids]
    named = [j for j in others if is_class_name(table.names[j]) and not is_marked(table.first(j))]
    declared = [j for j in table.classes if j in free]
    found = sorted({*named, *declared})
    if len(found) > max(1, len(declared)) and not told.classes_elsewhere:
        raise SpecError(f"{table.path} may have its classes in any of {table.listed(found)}; choose with label=")
    if found:
        return found
    last, text = len(table.names) - 1, [j for j in others if free[j] is Kind.CATEGORY]
    if not table.headings:
        return [last] if last in text or (free.get(last) is Kind.NAME and table.n <= 20) else []
    if told.categories != "refuse" or told.columns is not None or told.classes_elsewhere or len(text) != 1:
        return []
    few = len(set(table.sample(text[0]))) <= min(table.n, 1000) / 2
    return text if few and (text == [last] or table.features is not None) else []


def _refuse_doubts(table: Table, features: dict[int, Kind], told: RoleOptions, has_classes: bool) -> None:
    if len(features) < 2 or (Kind.CATEGORY in features.values() and told.categories == "refuse"):
        return  # text is refused first, since it may be the classes
    doubts = []
    if told.id is None and (ids := [j for j in features if _may_be_ids(table, j, features)]):
        doubts.append(f"{table.listed(ids[:1])} may be ids or a feature; add id={_typed(table, ids[0])} or id=none")
    unlabelled = told.label is None and not has_classes and not told.classes_elsewhere
    if unlabelled and (codes := [j for j in features if _may_be_classes(table, j, features)]):
        choice = f"add label={_typed(table, codes[-1])} or label=none"
        doubts.append(f"{table.listed(codes[-1:])} has a few whole numbers, and may be classes or a feature; {choice}")
    if doubts:
        raise SpecError(f"in {table.path}, the column {'. The column '.join(doubts)}")


def _may_be_classes(table: Table, j: int, features: dict[int, Kind]) -> bool:
    """By its name; or as a first or last column of small codes, which under a heading must have no gaps."""
    if features[j] is not Kind.CODE:
        return False
    if _CODE_NAME.search(table.names[j]):
        return True
    codes = np.unique(id_keys(table.columns[j][:: 1 + table.n // 10_000]))
    likely = codes[0] <= 1 and np.ptp(codes) < len(codes) if _has_name(table, j) else codes[0] <= 1 or len(codes) <= 10
    return bool(likely) and j in (min(features), max(features))


def _has_name(table: Table, j: int) -> bool:
    """Other than the position by which R or pandas call a column."""
    return bool(table.headings) and table.names[j] not in (str(j), f"V{j + 1}")


def _may_be_ids(table: Table, j: int, features: dict[int, Kind]) -> bool:
    """By its name; or as a first column that rises from row to row or, unlike the others, has long numbers."""
    if features[j] is not Kind.SERIAL or table.n < 5:
        return False
    name = table.names[j]
    if _SERIAL_NAME.search(name):
        return True
    if j > 0 or table.n < 10:
        return False
    keys = id_keys(table.columns[j][:1000])
    if _has_name(table, j):
        return are_row_numbers(keys) and not re.fullmatch(r"[a-zA-Z]\d*", name)  # as a variable is called
    alone = list(features.values()).count(Kind.SERIAL) == 1
    return bool((np.diff(keys) > 0).all() or (alone and (np.median(keys) >= 10_000 or np.ptp(keys) == table.n - 1)))


def _typed(table: Table, j: int) -> str:
    """The column as a user would name it on the command line."""
    name = table.names[j]
    return "last" if j == len(table.names) - 1 else name if name.isidentifier() else shown(name)

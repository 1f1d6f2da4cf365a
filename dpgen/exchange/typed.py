"""Formats whose columns have types: Parquet, NumPy's NPY and NPZ, MATLAB's MAT and AnnData's H5AD."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from dpgen.checks import one_of
from dpgen.errors import SpecError
from dpgen.exchange.cells import is_unnamed
from dpgen.exchange.table import ReadOptions, Table, check_width, listed
from dpgen.machine import require_memory

POINTS = ("x", "data", "fea", "features")
CLASSES = ("labels", "label", "y", "target", "gnd", "class")
"""What people call the two arrays, in lower case."""


def read_parquet(path: Path, options: ReadOptions) -> Table:
    with pq.ParquetFile(path, page_checksum_verification=True) as file:
        content = file.read()
    names, columns, ids = content.column_names, [_decoded(cells) for cells in content.columns], []
    for index in (content.schema.pandas_metadata or {}).get("index_columns", []):
        if not isinstance(index, dict):
            distinct = pc.count_distinct(columns[names.index(index)]).as_py() == len(content)
            ids += [names.index(index)] if distinct or is_unnamed(index) else []
        elif index["name"] or index["step"] < 0:  # pandas keeps an evenly spaced index in its metadata alone
            names, ids = [str(index["name"] or ""), *names], [0]
            columns.insert(0, _column(index["start"] + index["step"] * np.arange(len(content))))
    return Table(path, names, columns, ids=ids)


def read_npy(path: Path, options: ReadOptions) -> Table:
    try:
        array = np.lib.format.open_memmap(path, mode="r")
    except ValueError as error:
        if "Python objects" in str(error):
            raise SpecError(f"{path} holds pickled objects; save the array as .astype(float) or .astype(str)") from None
        raise
    return Table(path, array.dtype.names, _columns(path, array))


def read_npz(path: Path, options: ReadOptions) -> Table:
    with np.lib.npyio.NpzFile(path.open("rb"), own_fid=True) as archive:
        return _from_arrays(path, dict(archive), options)


def read_matlab(path: Path, options: ReadOptions) -> Table:
    from scipy.io import loadmat

    try:
        arrays = loadmat(path, squeeze_me=True)
    except NotImplementedError:
        raise SpecError(f"{path} is in MATLAB's format 7.3; save it with the option -v7") from None
    return _from_arrays(
        path, {key: value for key, value in arrays.items() if np.ndim(value) and key[0] != "_"}, options
    )


def read_anndata(path: Path, options: ReadOptions) -> Table:
    """The features are X, or the matrix of obsm or layers that ``sheet`` names. obs may hold the classes."""
    try:
        import anndata
    except ImportError:
        raise SpecError(f"reading {path} needs AnnData: pip install 'dpgen-clustering[h5ad]'") from None
    data = anndata.read_h5ad(path)
    matrices = {**data.obsm, **data.layers, "X": data.X}
    key = one_of("matrix", options.sheet or "X", [key for key in matrices if key and matrices[key] is not None])
    features = _columns(path, matrices[key])
    names = [f"{key}{j}" for j in range(len(features))] if key in data.obsm else list(data.var_names)
    obs = [_decoded(pa.chunked_array([pa.array(cells)])) for cells in (data.obs_names, *dict(data.obs).values())]
    notes = [f"the features are the matrix {key}" + (f"; sheet= can name {listed([*data.obsm])}" if data.obsm else "")]
    # obs comes first, so that it keeps a name that a gene has too.
    headings, span = ["", *map(str, data.obs), *names], range(len(obs), len(obs) + len(features))
    return Table(path, headings, obs + features, notes=notes, ids=[0], features=span)


def _from_arrays(path: Path, arrays: dict[str, Any], options: ReadOptions) -> Table:
    """The points, with their classes and the names that export adds."""
    key, label_key = (
        next((k for name in names for k in arrays if k.lower() == name), None) for names in (POINTS, CLASSES)
    )
    if options.sheet is not None:
        key = one_of("array", options.sheet, arrays)
    elif key is None and len(rest := [k for k in arrays if k != label_key] or list(arrays)) == 1:
        key = rest[0]
    if key is None:
        raise SpecError(f"{path} holds the arrays {listed(list(arrays))}; name that of the points with sheet=")
    columns = _columns(path, arrays[key])
    names = [str(name) for name in arrays.get("column_names", [f"x{j}" for j in range(len(columns))])]
    labels = [] if label_key in (None, key) else [arrays[str(label_key)], *arrays.get("other_labels", ())]
    if len(names) != len(columns) or any(part.shape != (len(columns[0]),) for part in labels):
        raise SpecError(f"{path} needs one label for each row of {key}, and one name for each column")
    if labels and "class_names" in arrays:
        labels[0] = np.append(arrays["class_names"], "noise")[labels[0]]
    unused = [k for k in arrays if k not in (key, label_key, "column_names", "class_names", "other_labels")]
    notes = [f"left out the arrays {listed(unused)}"] if unused else []
    headings, features = names + ["label"] * len(labels), range(len(columns))
    classes = range(len(columns), len(headings))
    return Table(path, headings, [*columns, *map(_column, labels)], notes=notes, features=features, classes=classes)


def _columns(path: Path, array: Any) -> list[Any]:
    if array.ndim not in (1, 2):
        raise SpecError(f"{path} must hold one row a point, and its array has the shape {array.shape}")
    check_width(path, array.shape[1] if array.ndim == 2 else 1)
    if hasattr(array, "toarray"):  # a sparse matrix
        require_memory(array.shape[0], 3 * array.shape[1], "keep fewer columns, or their principal components")
        array = array.toarray()
    array = np.asarray(array)
    parts = [array[name] for name in array.dtype.names or ()] or (list(array.T) if array.ndim == 2 else [array])
    return [_column(part) for part in parts]


def _column(values: Any) -> Any:
    plain = {"f": np.float64, "S": np.str_}.get(values.dtype.kind, values.dtype.newbyteorder("="))
    return pa.chunked_array([pa.array(values.astype(plain, copy=False))])


def _decoded(cells: Any) -> Any:
    return cells.cast(cells.type.value_type) if pa.types.is_dictionary(cells.type) else cells

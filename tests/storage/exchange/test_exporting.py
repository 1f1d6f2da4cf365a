import csv
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.io.arff import loadarff

import dpgen
from dpgen import SpecError
from dpgen.storage.exchange.exporting import export
from dpgen.storage.exchange.importing import import_data

FILES = ["a.csv", "a.csv.gz", "a.npz", "a.arff", "a.data.gz"]
NAMES = [
    "=1+1",
    "@x",
    "+y",
    "-z",
    "'=q",
    "it's",
    'a "b", c',
    "a;=b",
    "50% {x}",
    "back\\slash",
    "two\nlines",
    "#1",
    "é 酱",
]


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def imported(frame, folder=Path()):
    frame.to_parquet(folder / "source.parquet")
    return import_data(folder / "source.parquet", folder)


@pytest.fixture
def awkward():
    values = np.random.default_rng(0).normal(size=(len(NAMES) + 1, len(NAMES)))
    return imported(pd.DataFrame(values, columns=NAMES).assign(label=[*NAMES, "Noise"]))


def test_other_readers_get_every_digit():
    data = dpgen.generate(n=40_000, dim=3)
    for file in FILES:
        export(data, file)
    both = np.column_stack([data.X, data.labels])
    for file in ("a.csv", "a.csv.gz"):
        assert (np.loadtxt(file, delimiter=",", skiprows=1) == both).all()
    assert (np.array(loadarff("a.arff")[0].tolist(), dtype=object).astype(float) == both).all()
    assert (np.loadtxt("a.data.gz") == data.X).all() and (np.loadtxt("a.labels0.gz") == data.labels + 1).all()
    with np.load("a.npz") as archive:
        assert (archive["X"] == data.X).all() and (archive["labels"] == data.labels).all()


@pytest.mark.parametrize("file", FILES)
@settings(max_examples=15)
@given(
    X=arrays(float, st.tuples(st.integers(1, 8), st.integers(1, 3)), elements=st.floats(-1e300, 1e300)),
    labelled=st.booleans(),
)
def test_export_then_import_loses_no_bit(tmp_path_factory, file, X, labelled):
    folder, frame = tmp_path_factory.mktemp("trip"), pd.DataFrame(X).add_prefix("f")
    data = imported(frame.assign(label=np.resize([4, -1, 2], len(X))) if labelled else frame, folder)
    back = import_data(export(data, folder / file)[0], folder / "back")
    assert back.X.tobytes() == X.tobytes()
    assert (back.k_true, back.labels.tolist()) == (data.k_true, data.labels.tolist())


def test_clustbench_has_no_id_column():
    data = imported(pd.DataFrame({"a": np.arange(9.0), "b": 0.5}))
    assert import_data(export(data, "a.data.gz")[0]).X.tolist() == data.X.tolist()


@pytest.mark.parametrize("file", ["a.csv", "a.npz", "a.arff"])
def test_names_come_back(awkward, file):
    back = import_data(export(awkward, file)[0])
    assert (back.column_names, back.class_names) == (NAMES, NAMES)
    assert back.spec["content"] == awkward.spec["content"]


def test_names_stay_text_in_a_spreadsheet(awkward):
    with export(awkward, "a.csv")[0].open(encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    assert header[:2] == ["'=1+1", "'@x"]
    assert not any(cell[0] in "=+-@" for cell in [*header, *(row[-1] for row in rows)])


def test_a_datasets_own_files_are_safe():
    folder = dpgen.write("datasets", n=20)
    Path("link.csv").symlink_to(folder / "manifest.json")
    for file in (folder / "manifest.json", folder / "runs" / "a.csv", "link.csv"):
        with pytest.raises(SpecError, match="belongs to the dataset"):
            export(dpgen.load(folder), file, "csv")
    assert export(dpgen.load(folder), folder / "points.csv")[0].exists()


@pytest.mark.parametrize(
    ("file", "format", "message"),
    [("a", None, "add format="), ("a.csv", "npz", "does not suit"), ("a", "cvs", "'csv'"), (".", "csv", "plain file")],
)
def test_refusals(file, format, message):
    with pytest.raises(SpecError, match=message):
        export(dpgen.generate(n=5), file, format)


def test_a_failed_export_leaves_the_earlier_file():
    points = dpgen.write("datasets", n=2000) / "points.parquet"
    content = bytearray(points.read_bytes())
    content[5000] ^= 1
    points.write_bytes(content)
    Path("a.csv").write_text("earlier")
    with pytest.raises(dpgen.DamagedError):
        export(dpgen.load(points, lazy=True), "a.csv")
    assert Path("a.csv").read_text() == "earlier"
    assert sorted(path.name for path in Path().iterdir()) == ["a.csv", "datasets"]


def test_arff_of_nothing_but_outliers():
    data = next(data for seed in range(30) if not (data := dpgen.generate(n=2, outliers=0.9, seed=seed)).k_true)
    rows, header = loadarff(export(data, "a.arff")[0])
    assert header["label"][1] == ("-1",) and rows["label"].tolist() == [b"-1"] * 2

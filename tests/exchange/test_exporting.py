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
from dpgen.exchange.exporting import export
from dpgen.exchange.importing import import_data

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


@pytest.mark.parametrize("file", ["a.csv", "a.npz", "a.arff"])
@pytest.mark.parametrize("labelled", [True, False])
@pytest.mark.parametrize(
    "names", [["2019", "2020"], ["0", "1"], ["age_id", "target"], ["label", "No"], ["Patient", "kind"], ["x0", "group"]]
)
def test_features_that_look_like_something_else_come_back(file, labelled, names):
    X = np.column_stack([np.arange(30), np.arange(30) % 3])
    data = dpgen.Dataset(X, ["u", "v"] * 15 if labelled else None, column_names=names)
    assert import_data(export(data, file)[0]).spec["content"] == data.spec["content"]
    if file == "a.csv":
        assert pd.read_csv(file)[names].to_numpy().tolist() == X.tolist()


@pytest.mark.parametrize("file", ["a.npz", "a.data.gz"])
def test_further_labellings_come_back(file):
    data = dpgen.Dataset([0.5, 1, 2], [0, 1, 1], other_labels=[[0, 0, 1], [0, -1, 1]])
    back = import_data(export(data, file)[0])
    assert [other.tolist() for other in back.other_labels] == [[0, 0, 1], [0, -1, 1]]


def test_labels_of_an_earlier_export_never_join_a_later_one():
    export(dpgen.Dataset([0.5, 1], [0, 1], other_labels=[[0, 0]]), "a.data.gz")
    with pytest.raises(SpecError, match=r"a\.labels1\.gz would pass"):
        export(dpgen.Dataset([2.5, 1], [0, 1]), "a.data.gz")


def test_the_imported_files_are_never_replaced():
    texts = {"mine.csv": "id,a\ns1,1.5\ns2,2.5\n", "truth.csv": "id,label\ns1,u\ns2,v\n"}
    for name, text in texts.items():
        Path(name).write_text(text)
    data = dpgen.load(import_data("mine.csv", labels="truth.csv").folder)
    Path("link.csv").symlink_to("mine.csv")
    for file in (*texts, "link.csv"):
        with pytest.raises(SpecError, match="imported from"):
            export(data, file)
    assert {name: Path(name).read_text() for name in texts} == texts
    assert export(data, "copies/mine.csv") == export(data, "copies/mine.csv")

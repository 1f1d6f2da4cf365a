import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import dpgen
from dpgen import SpecError
from dpgen.exchange.importing import import_data
from dpgen.exchange.labels import read_labels

X = np.array([[0.1, -2e-7], [1 / 3, 4.0], [5.5, 6.25], [7.0, 1e12], [-9.5, 10.0], [11.0, 12.5]])
CLASSES = ["b", "a c", "b", "NoIsE", "a c", "b"]
FRAME = pd.DataFrame({"höhe": X[:, 0], "width (cm)": X[:, 1], "class": CLASSES})


def from_text(text, name="data.csv", **options):
    Path(name).write_text(text, encoding="utf-8")
    return import_data(name, **options)


def arff(path):
    rows = "".join(f"{a!r}, {b!r}, '{c}'\n% a comment\n" for (a, b), c in zip(X.tolist(), CLASSES, strict=True))
    head = "@RELATION\tr\n@attribute höhe INTEGER\n@ATTRIBUTE\t'width (cm)'\treal\n"
    Path(path).write_text(head + "@attribute 'the kind' {'a c', b, NoIsE, unused}\n@data\n" + rows, encoding="utf-8")


WRITERS = {
    "index.csv": FRAME.to_csv,
    "ids.csv.gz": lambda path: FRAME.assign(SampleID=range(1, 7)).to_csv(path, index=False),
    "excel.CSV": lambda path: FRAME.to_csv(path, sep=";", encoding="utf-8-sig", lineterminator="\r\n"),
    "tabs.tsv": lambda path: FRAME.to_csv(path, sep="\t", index=False),
    "spaces.txt": lambda path: FRAME.to_csv(path, sep=" ", index=False),
    "r-no-quotes.tsv": lambda path: FRAME.to_csv(path, sep="\t", index_label=False),
    "table.parquet": FRAME.to_parquet,
    "book.xlsx": FRAME.to_excel,
    "weka.arff": arff,
}


@pytest.mark.parametrize("name", WRITERS)
def test_each_format_gives_the_same_dataset(name):
    WRITERS[name](name)
    data = import_data(name)
    assert data.X.tolist() == X.tolist()
    assert data.labels.tolist() == [0, 1, 0, -1, 1, 0]
    assert (data.column_names, data.class_names) == (["höhe", "width (cm)"], ["b", "a c"])
    assert "the rows labelled 'NoIsE' became outliers: 1 of 6" in data.notes
    FRAME.to_parquet("elsewhere.parquet")
    assert data.folder.name[-8:] == import_data("elsewhere.parquet").folder.name[-8:]


def test_the_folder_is_an_ordinary_dataset():
    FRAME.to_csv("a.csv")
    data = dpgen.load(import_data("a.csv").folder)
    assert data.clusters[["label", "size", "weight"]].to_numpy().tolist() == [[0, 3, 3 / 6], [1, 2, 2 / 6]]
    np.testing.assert_allclose(data.table["mean"], [X[[0, 2, 5]].mean(axis=0), X[[1, 4]].mean(axis=0)])
    points = pd.read_parquet(data.folder / "points.parquet")
    assert points.dtypes.to_dict() == {"x0": "float64", "x1": "float64", "label": "int32"}
    assert points.attrs["class_names"] == ["b", "a c"]


def test_other_values_names_or_classes_make_another_folder():
    texts = ["a,label\n1,u\n2,v\n", "a,label\n1,u\n3,v\n", "b,label\n1,u\n2,v\n", "a,label\n1,u\n2,w\n", "a\n1\n2\n"]
    assert len({from_text(text).folder for text in texts}) == len(texts)


def test_a_table_with_comments_and_no_header():
    data = from_text("# it's\n# a title\n  1.5\t 2 Head\n## between rows\n\n3   4 Ear  \n5 6 Head")
    assert (data.X.tolist(), data.class_names) == ([[1.5, 2], [3, 4], [5, 6]], ["Head", "Ear"])


def test_clustbench_finds_its_labels():
    np.savetxt("x.data.gz", X)
    np.savetxt("x.labels0.gz", [2, 0, 1, 1, 2, 0], fmt="%d")
    data = import_data("x.data.gz")
    assert (data.labels.tolist(), data.class_names) == ([0, -1, 1, 1, 0, -1], ["2", "1"])
    assert import_data("x.data.gz", label="none").k_true is None


def test_npy_with_labels_of_its_own():
    np.save("x.npy", X.astype(np.float32))
    np.save("y.npy", [2, 0, 1, 1, 2, 0])
    data = import_data("x.npy", labels="y.npy")
    assert (X.astype(np.float32) == data.X).all() and data.labels.tolist() == [0, 1, 2, 2, 0, 1]


def test_dropping_rows_drops_their_classes():
    text = "a,b,label\n1,NA,u\n2,3,v\n4,5,\n?,6,v\n7,inf,w\n8,+9,w\n" + ",1,u\n" * 20
    with pytest.raises(SpecError, match=r"'b' \(2, first on line 2\).*missing=drop"):
        from_text(text)
    data = from_text(text, missing="drop")
    assert (data.X.tolist(), data.class_names, data.dropped_rows) == ([[2, 3], [8, 9]], ["v", "w"], 24)
    assert data.table["mean"].tolist() == [[2, 3], [8, 9]]


NUMBERS = {"1": 1, "-2.5": -2.5, "+3": 3, "1e-3": 0.001, ".5": 0.5, '"4"': 4, "NA": None, '""': None, "inf": None}
NAMES = {"1": "1", "01": "1", "1.0": "1", "2": "2", "u": "u", '"u"': "u", '"v\nw"': "v\nw", "?": None}


@given(
    st.lists(st.tuples(st.sampled_from(list(NUMBERS)), st.sampled_from(list(NAMES)), st.booleans()), max_size=40),
    st.sampled_from([",", ", ", "\t", " ", "   "]),
)
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], deadline=None, max_examples=60)
def test_cells_read_alike_under_each_separator(rows, gap):
    rows = [("1", "2", False)] * 10 + [row for row in rows if gap != ", " or '"' not in row[0] + row[1]]
    text = f"a{gap}b{gap}label\n" + "".join("\n" * blank + f"7{gap}{x}{gap}{name}\n" for x, name, blank in rows)
    data = from_text(text, missing="drop", label="label")
    found = [(x, data.class_names[label]) for x, label in zip(data.X[:, 1], data.labels, strict=True)]
    assert found == [(NUMBERS[x], NAMES[name]) for x, name, _ in rows if NUMBERS[x] and NAMES[name]]


def test_text_is_read_without_loading_pandas():
    FRAME.to_csv("a.csv")
    code = "import sys, dpgen; dpgen.import_data('a.csv'); assert 'pandas' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True, env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)})


def test_a_column_whose_values_start_late_is_not_lost():
    with pytest.raises(SpecError, match=r"missing or infinite values in 'x1' \(30,"):
        from_text("1.5,,3\n" * 30 + "1.5,2,3\n")


def test_columns_choose_and_order_the_features():
    data = from_text("id,a,town,b,kind\n5,1,Rome,2,u\n6,3,,4,v\n", columns=["B", "a", "id"], label="kind")
    assert (data.X.tolist(), data.column_names) == ([[2, 1, 5], [4, 3, 6]], ["b", "a", "id"])


@pytest.mark.parametrize(
    ("text", "options", "names"),
    [
        ("acid,valid,ID\n1,2,0.5\n2,3,0.7\n", {}, ["acid", "valid", "ID"]),
        ("index,a\n" + "3,1.5\n4,2\n" * 3, {}, ["index", "a"]),
        ("index,a\n" + "".join(f"{i},1\n" for i in range(6)), {}, ["a"]),
        ("".join(f"{i + 1} 0.5\n" for i in range(6)), {}, ["x1"]),
        ("x0,label,group\n0.5,0,0\n0.7,1,1\n", {}, ["x0"]),
        ("400.5,401.5,label\n1,2,u\n3,4,v\n", {}, ["400.5", "401.5"]),
        ("0,1\n0.5,1.5\n2.5,3.5\n", {}, ["0", "1"]),
        ("# u v\n0.5 1.5\n2.5 3.5\n", {}, ["u", "v"]),
        ("2019,2020\n1,2\n", {"header": True}, ["2019", "2020"]),
        ('"7" 0.5 1\n"2" 0.7 1\n"4" 0.1 3\n', {}, ["x1", "x2"]),
        ('"7" "0.5"\n"2" "0.7"\n', {}, ["x0", "x1"]),
        ("a b\n2 0.5 1\n4 0.7 1\n9 0.1 3\n", {}, ["a", "b"]),
        ("a,a\n1,2\n", {}, ["a", "a.1"]),
        ("1.5,2,7\n2.5,3,8\n", {"label": "last"}, ["x0", "x1"]),
    ],
)
def test_which_columns_are_features(text, options, names):
    assert from_text(text, **options).column_names == names


def test_decimal_commas():
    assert from_text("1,5;-2,25\n3;4,5\n", decimal="comma").X.tolist() == [[1.5, -2.25], [3, 4.5]]


def test_the_files_own_ids_align_labels():
    Path("truth.csv").write_text("id,label\n1,u\n2,v\n3,w\n")
    data = from_text("id,a,label\n3,30,7\n1,10,7\n2,20,7\n", labels="truth.csv")
    assert (data.column_names, data.class_names) == (["a"], ["w", "u", "v"])
    for text in ("id,c\n1,5\n2,6\n3,4\n", ",c\n0,4\n1,5\n2,6\n", '"","c"\n"1",4\n"2",5\n"3",6\n', "4\n5\n6\n"):
        Path("answer.csv").write_text(text)
        (labels,) = read_labels("answer.csv", dpgen.load(data.folder)).values()
        assert labels.tolist() == [4, 5, 6], text


def test_text_ids_after_dropping_rows():
    data = from_text("id,a,label\ns1,1,u\ns2,,u\ns3,3,v\n", missing="drop")
    Path("answer.csv").write_text("id,c\ns3,8\ns1,9\n")
    assert read_labels("answer.csv", data)["c"].tolist() == [9, 8]


def test_near_spellings_are_two_classes_only_on_the_users_word():
    with pytest.raises(SpecError, match=r"line 3.*spelt almost like.*label="):
        from_text("a,label\n1,setosa\n2,Setosa.\n")
    data = import_data("data.csv", label="label")
    assert data.k_true == 2 and any("'Setosa.' is spelt almost like 'setosa'" in note for note in data.notes)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("a,town,b,day\n1,Rome,2,Mon\n", {}, "line 2, column 'town': 'Rome' is not a number.*'day'"),
        ("a,b\n1,2\n3,4\n5,#DIV/0!\n", {}, "line 4, column 'b'"),
        ("#DIV/0!,2.5\n1,2\n", {}, "line 1, column 'x0'"),
        ("1 2\n#REF! 2.5\n1 2\n", {}, "line 2, column 'x0'"),
        ("1.5,oops,3\n1,2,3\n", {}, "line 1, column 'x1'"),
        ("a;b\n1,5;2\n", {}, "decimal=comma"),
        ("a;b\n1,5;2.000\n", {"decimal": "comma"}, "'2.000' is not a number"),
        ("a,b\n1,2\n3\n", {}, "line 3: the first row has 2 cells and this one 1"),
        ("1,2\n3,4\n1,2,3\n1,2,3\n1,2,3\n", {}, "line 1: this row has 2 cells and the table 3"),
        ("1,2,3O\n4,5,6\n7,8,9\n1,5,2\n", {}, "line 1.*'3O' is not a number.*header=true"),
        ("2019,2020\n1.5,2\n3.5,4\n", {}, "header=true or false"),
        ("land,2019,2020\nChad,1.5,2\nPeru,3.5,4\nFiji,1,1\n", {}, "header=true or false"),
        ('x,y,label\n0,1,a\n1,1,"a\n2,2,b\n3,2,b"\n4,2,a\n', {}, "line 3: a quote is never closed"),
        ('x,y,label\n0,1,a\n"1,1,a\n\n3",2,b\n4,2,a\n', {}, "line 3: a quote is never closed"),
        ("a,b\n1,2\n", {"sep": "::"}, "sep must be"),
        ("a,b\n1,2\n", {"skip": 5}, "no rows"),
        ("My survey\n5 1 2\n3 1 2\n4 1 2\n", {}, "if it is a title, add skip=1"),
        ("a,b\n1,2,\n2,3,\n3,4,\n", {}, "has 2 cells and the table 3"),
        ("0,1\n2,3\n", {}, "header=true or false"),
        ("id,a\n1,2\n2,3\nTotal,5\n", {}, "line 4.*'Total'"),
        ("a,class,cluster\n1,2,3\n", {}, "'class', 'cluster'; choose with label="),
        ("a,target\n1,2.5\n", {}, "label=none"),
        ("a,label\n1,noise\n2,-1\n", {}, "every label"),
        ("a,b\n1,\n2,\n", {"missing": "drop"}, "every row"),
        ("width,b\n1,2\n", {"columns": ["widht"]}, "Did you mean 'width'"),
        ("a,b\n1,2\n", {"columns": ["a", "b"], "label": "b"}, "not the column of labels"),
        ("a,b\n1,2\n", {"missing": "mean"}, "drop, refuse"),
        ("id,label\n1,2\n", {}, "no features"),
    ],
)
def test_refusals_write_nothing(text, options, message):
    with pytest.raises(SpecError, match=message):
        from_text(text, **options)
    assert not Path("datasets").exists()


def test_sparse_arff_and_the_line_of_a_bad_value():
    text = "@relation r\n@attribute a numeric\n@attribute b real\n@attribute c {u,v}\n@data\n{0 1.5, 2 v}\n{1 2}\n"
    data = from_text(text, "a.arff")
    assert (data.X.tolist(), data.class_names) == ([[1.5, 0], [0, 2]], ["v", "u"])
    with pytest.raises(SpecError, match="line 8"):
        from_text(text + "1,x,u\n", "a.arff")

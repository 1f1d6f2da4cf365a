"""Which column is the class, the id, a category or a feature."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import dpgen
from dpgen import SpecError, import_data, read_labels

N = 30
X = np.random.default_rng(0).normal(size=(N, 2)).round(2)
CODES = np.arange(N) % 3
FRAME = pd.DataFrame(X, columns=["p", "q"])
NAMES = [f"Town{i}" for i in range(N)]
KINDS = [f"c{code}" for code in CODES]


def saved(*, first=None, header=True, sep=",", **last):
    pd.concat([pd.DataFrame(first), FRAME.assign(**last)], axis=1).to_csv("a.csv", index=False, header=header, sep=sep)
    return "a.csv"


def assert_right(data, labelled=True):
    assert data.X.tolist() == X.tolist()
    assert data.labels.tolist() == (CODES.tolist() if labelled else [-1] * N)


@pytest.mark.parametrize(("header", "name"), [(False, "x2"), (True, "cultivar")])
def test_a_last_column_of_codes_is_refused_until_label_settles_it(header, name):
    with pytest.raises(SpecError, match=f"'{name}'.*label=last or label=none"):
        import_data(saved(cultivar=CODES + 1, header=header, sep="\t"))
    assert_right(import_data("a.csv", label="last"))
    assert import_data("a.csv", label="none").dim == 3


def test_a_first_column_of_codes_likewise():
    with pytest.raises(SpecError, match="label=x0 or label=none"):
        import_data(saved(first={"c": CODES + 1}, header=False))
    assert_right(import_data("a.csv", label="first"))


def test_whole_numbers_that_are_plainly_measured_are_features():
    data = import_data(saved(first={"year": np.arange(1950, 1980)}, cylinders=np.array([4, 6, 8])[CODES]))
    assert data.column_names == ["year", "p", "q", "cylinders"]


@pytest.mark.parametrize(
    ("name", "ids", "header"),
    [
        ("Id number", np.arange(N) * 7 % 31, True),
        ("Person", np.arange(N) + 1, True),
        ("x0", 1_000_980 + 977 * np.arange(N), False),
        ("x0", np.random.default_rng(0).choice(900_000, N, replace=False) + 100_000, False),
    ],
)
def test_serial_numbers_are_refused_until_id_settles_them(name, ids, header):
    with pytest.raises(SpecError, match=f"'{name}' may be ids or a feature; add id=.* or id=none"):
        import_data(saved(first={name: ids}, c=CODES, header=header), label="last")
    assert_right(import_data("a.csv", label="last", id=name))
    assert import_data("a.csv", label="last", id="none").X[:, 0].tolist() == ids.tolist()


@pytest.mark.parametrize(("header", "sep"), [(True, ","), (False, " ")])
def test_text_that_all_differs_names_the_rows_and_text_of_few_values_is_the_class(header, sep):
    data = import_data(saved(first={"town": NAMES}, kind=KINDS, header=header, sep=sep))
    assert_right(data)
    pd.DataFrame({"town": NAMES, "guess": CODES})[::-1].to_csv("answer.csv", index=False)
    assert read_labels("answer.csv", data)["guess"].tolist() == CODES.tolist()


@pytest.mark.parametrize("form", ["{} kg", "${}", "EUR {}.50", "{},5", "{}%", "20{}-01-01"])
def test_numbers_written_as_text_are_not_taken_for_names(form):
    with pytest.raises(SpecError, match=r"column 'size'.*is not a number"):
        import_data(saved(size=[form.format(10 + i) for i in range(N)], label=CODES))


def test_categories():
    gender = np.array(["M", "F"])[np.arange(N) % 2]
    with pytest.raises(SpecError, match=r"'Gender'.*label=.*categories=onehot"):
        import_data(saved(first={"Gender": gender}))
    data = import_data(saved(first={"Gender": gender}, label=CODES), categories="onehot")
    assert data.column_names == ["Gender=F", "Gender=M", "p", "q"]
    assert (
        data.X.tolist()
        == pd.get_dummies(pd.read_csv("a.csv"), prefix_sep="=")[data.column_names].astype(float).values.tolist()
    )
    assert_right(import_data("a.csv", categories="drop"))


def test_a_missing_category_is_a_missing_value():
    data = import_data(saved(town=["u", "v", ""] * 10, label=CODES), categories="onehot", missing="drop")
    assert (data.n, data.dropped_rows) == (20, 10)


def test_minus_one_and_one():
    with pytest.raises(SpecError, match="noise=none"):
        import_data(saved(label=[-1, 1] * 15))
    assert import_data("a.csv", noise="none").class_names == ["-1", "1"]
    assert import_data("a.csv", noise=-1).outlier_rows == 15
    with pytest.raises(SpecError, match="noise=none"):
        read_labels("a.csv", dpgen.Dataset(X), "label")
    assert read_labels("a.csv", dpgen.Dataset(X), "label", noise="none")["label"].tolist() == [0, 1] * 15


def test_noise_names_the_labels_that_mean_it():
    with pytest.raises(SpecError, match="negative labels '-2', '-1'"):
        import_data(saved(label=CODES - 2))
    assert import_data("a.csv", noise=[-1, -2]).outlier_rows == 20
    assert import_data(saved(label=["a", "Other", "b"] * 10), noise="other").class_names == ["a", "b"]
    Path("r.csv").write_text('"","x"\n"1",1\n"2",0\n"3",2\n')
    assert read_labels("r.csv", dpgen.Dataset(X[:3]), noise=0)["x"].tolist() == [1, -1, 2]


@pytest.mark.parametrize("index", [np.arange(N), np.arange(N) ** 2, NAMES])
def test_a_pandas_index_is_the_id_whatever_its_name(index):
    frame = FRAME.assign(label=CODES).set_axis(index).rename_axis("sample")
    frame.to_parquet("a.parquet")
    assert_right(data := import_data("a.parquet"))
    frame[["label"]].sample(frac=1, random_state=0).to_parquet("answer.parquet")
    assert read_labels("answer.parquet", data)["label"].tolist() == CODES.tolist()


def test_id_none_takes_a_label_file_in_its_order():
    pd.DataFrame({"id": NAMES, "guess": CODES}).to_csv("answer.csv", index=False)
    with pytest.raises(SpecError, match="id=none"):
        read_labels("answer.csv", dpgen.Dataset(X))
    assert read_labels("answer.csv", dpgen.Dataset(X), id="none")["guess"].tolist() == CODES.tolist()


def test_the_notes_account_for_every_row_and_column():
    Path("a.csv").write_text("Survey,,,,\n# made up\nid,a,b,label,\n1,1.5,2,u,\n\n,,,,\n2,,3,v,\n3,2.5,4,v,\n")
    assert import_data("a.csv", columns=["a"], missing="drop").notes == [
        "lines above the table left out: 2",
        "empty rows left out: 2",
        "empty columns left out: 1",
        "left out 'id', as ids; columns= can name them",
        "left out 'b', as not among the features",
        "the classes come from the column 'label'",
        "dropped 1 of 3 rows for their missing values",
    ]


def test_several_columns_of_classes_are_one_dataset():
    data = import_data(saved(fine=CODES, coarse=CODES // 2), label=["fine", "coarse"])
    assert_right(data)
    assert [other.tolist() for other in data.other_labels] == [(CODES // 2).tolist()]

import gzip

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dpgen import SpecError
from dpgen.exchange.labels import LabelOptions, read_label_columns, read_labels
from dpgen.generation.dataset import Dataset

LABELS = np.array([0, 2, 2, -1, 1, 0, 7, 1])
N = len(LABELS)
FRAME = pd.DataFrame({"cluster": LABELS})
SHUFFLED = FRAME.iloc[[3, 0, 7, 5, 1, 2, 6, 4]]


def text(content):
    return lambda path: path.write_bytes(content.encode())


def lines(head, row, end="\n"):
    return text(head + "".join(row.format(i=i, j=i + 1, v=v) + end for i, v in enumerate(LABELS)))


WRITERS = {
    "savetxt.txt": lambda path: np.savetxt(path, LABELS),
    "savetxt.txt.gz": lambda path: np.savetxt(path, LABELS, fmt="%d"),
    "savetxt-header.txt": lambda path: np.savetxt(path, LABELS, header="cluster"),
    "savetxt-ids.txt": lambda path: np.savetxt(path, SHUFFLED.reset_index()),
    "savetxt-ids.csv": lambda path: np.savetxt(path, SHUFFLED.reset_index(), "%d", ",", header="id,cluster"),
    "series.csv": pd.Series(LABELS).to_csv,
    "series-no-index.csv": lambda path: pd.Series(LABELS).to_csv(path, index=False),
    "series-no-header.csv": lambda path: pd.Series(LABELS).to_csv(path, header=False),
    "shuffled.csv": SHUFFLED.to_csv,
    "floats.tsv": lambda path: FRAME.astype(float).to_csv(path, sep="\t"),
    "ids-from-1.csv": lambda path: SHUFFLED.assign(ID=SHUFFLED.index + 1).reset_index(drop=True).to_csv(path),
    "cluster-id.csv": lambda path: SHUFFLED.add_suffix("_id").to_csv(path, index_label="point_id"),
    "r.csv": lines('"","x"\n', '"{j}",{v}'),
    "r-no-names.csv": lines('"x"\n', "{v}"),
    "r-csv2.csv": lines('"";"x"\n', '"{j}";{v}'),
    "r-table.txt": lines('"x"\n', '"{j}" {v}'),
    "r-table-no-quotes.txt": lines("x\n", "{j} {v}"),
    "r-table-no-quotes.tsv": lines("x\n", "{j}\t{v}"),
    "savez.npz": lambda path: np.savez(path, labels=LABELS),
    "series-saved-by-excel.csv": lines(",0,\n", "{i},{v},"),
    "excel.csv": lines("\ufeffid;cluster;\r\n", "{j}; {v};", "\r\n"),
    "excel-sep.csv": lines("sep=;\rid;cluster\r", "{j};{v}", "\r"),
    "book.xlsx": SHUFFLED.to_excel,
    "offset.xlsx": lambda path: FRAME.to_excel(path, index=False, startrow=2, startcol=1),
    "array.npy": lambda path: np.save(path, LABELS),
    "column.npy": lambda path: np.save(path, LABELS[:, None].astype(">f4")),
    "shuffled.parquet": SHUFFLED.to_parquet,
    "reversed.parquet": FRAME[::-1].to_parquet,
    "category.parquet": FRAME.astype(str).astype("category").to_parquet,
    "partition.pa": lines("VQ PARTITIONING 2.0\n4\n8\n-----\n", "{v}"),
}


def read_label_file(path, n, column=None, **keys):
    return read_labels(path, Dataset(np.zeros(n)), column, **keys)


@pytest.mark.parametrize("name", WRITERS)
def test_labels_as_each_program_writes_them(name, tmp_path):
    WRITERS[name](tmp_path / name)
    (labels,) = read_label_file(tmp_path / name, N).values()
    assert labels.dtype == np.int32
    assert labels.tolist() == LABELS.tolist()


@pytest.fixture
def read(tmp_path):
    def run(content, n, column=None, name="labels.csv"):
        (tmp_path / name).write_bytes(gzip.compress(content.encode()) if name.endswith(".gz") else content.encode())
        return {key: value.tolist() for key, value in read_label_file(tmp_path / name, n, column).items()}

    return run


@pytest.mark.parametrize("header", ["", "kind\n"])
def test_text_labels(read, header):
    (labels,) = read(header + "T cell\nété\nNOISE\n T cell \ne\u0301te\u0301\n-1\n", 6).values()
    assert labels == [0, 1, -1, 0, 1, -1]
    assert list(read(header + "cluster 5\ncluster 2\ncluster 2\n", 3).values()) == [[0, 1, 1]]


def test_several_columns(read):
    assert read("id,a,b\n2,5,x\n1,6,y\n3,6,x\n", 3) == {"a": [6, 5, 6], "b": [1, 0, 0]}
    assert read("a,b\n0.5,1\n0.7,2\n", 2, "B") == {"b": [1, 2]}


def test_zero_is_noise_in_clustbench_files_alone(read):
    content = '"a","b"\n0,0\n1,1\n2,1\n'
    assert read(content, 3, name="x.result2.gz") == {"a": [-1, 1, 2], "b": [0, 1, 1]}
    assert read(content, 3) == {"a": [0, 1, 2], "b": [0, 1, 1]}
    assert read("0\n1\n1\n", 3, name="x.labels0.gz") == {"label": [-1, 1, 1]}


def test_labels_too_large_for_32_bits_stay_apart(read):
    for big in (2**53, 2**70):
        (labels,) = read(f"{big}\n{big + 1}\n{big}\n-5\n", 4).values()
        assert labels[0] == labels[2] != labels[1] and labels[3] == -1


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("1\n2\n1\n", "3 labels, and the dataset has 4 rows"),
        ("1\n2\n1\n1\n2\n", "5 labels, and the dataset has 4 rows"),
        ("kind\na\nb\na\n", "3 labels below its header 'kind'"),
        ("a\nb\na\nb\na\n", "5 labels"),
        ("id,c\n1,0\n2,0\n2,1\n4,1\n", "line 4, column 'id': the id '2' is repeated"),
        ("id,c\n0,0\n1,0\n2,1\n4,1\n", "both the ids 0 and 4, and lacks the id 3"),
        ("id,c\n1,0\n2,0\n3,1\n9,1\n", "line 5.*'9' names none"),
        ("id,c\n1,0\n2,0\n,1\n4,1\n", "line 4.*'' names none"),
        ("id,c\n1,0\n\n2,\n3,1\n4,1\n", "line 4, column 'c': the label is empty"),
        ('id,c\n1,"a\nb"\n2,\n3,a\n4,a\n', "line 4, column 'c': the label is empty"),
        ("0\n1\n\n2\n1\n", "line 3.*empty"),
        ("1\nNA\n2\n1\n", "line 2.*missing"),
        ("1\n2.5\n2\n1\n", "line 2.*'2.5' is not a label"),
        ("1\n2\noutlier\n1\n", "line 3.*'outlier' stands among"),
        ("id,c\n1,0\n2,0,5\n3,1\n4,1\n", "line 3: the first row has 2 cells and this one 3"),
        ('id,c\n1,a\n2,"b\n3,a\n4,a\n', "line 3: a quote is never closed"),
        ("red\nRed.\nred\nblue\n", "line 2.*'Red.' is spelt almost like 'red'"),
        ("id\n1\n2\n3\n4\n", "ids alone"),
        ("0 1 1 0\n", "4 labels in one row"),
        ("", "no rows"),
        ("label\n", "no rows"),
    ],
)
def test_refusals_give_the_counts_or_the_line(read, content, message):
    with pytest.raises(SpecError, match=message):
        read(content, 4)


def test_a_repeat_far_down(read):
    with pytest.raises(SpecError, match=r"line 101.*'7' is repeated"):
        read("id,c\n" + "".join(f"{i},1\n" for i in [*range(99), 7]), 100)


@pytest.mark.parametrize(("row", "message"), [("90,", "empty"), ("90,2.5", "'2.5' is not"), ("x,1", "'x' names none")])
def test_a_bad_cell_far_down(read, row, message):
    rows = [f"{i},1" for i in range(100)]
    rows[40:41], rows[91:92] = ["", rows[40]], ["  ", row]
    with pytest.raises(SpecError, match=f"line 94.*{message}"):
        read("\n".join(["id,c", *rows]), 100)


def test_row_numbers_without_their_labels_are_pointed_out(tmp_path):
    pd.Series([None] * 30).to_csv(tmp_path / "a.csv", header=False)
    (column,) = read_label_columns(tmp_path / "a.csv", 30, None, LabelOptions())
    assert "are these ids?" in column.notes[-1]


def test_pickled_labels_are_not_loaded(tmp_path):
    np.save(tmp_path / "a.npy", np.array(["u", "v"], dtype=object))
    with pytest.raises(SpecError, match=r"astype\(str\)"):
        read_label_file(tmp_path / "a.npy", 2)


@pytest.mark.parametrize("name", ["a.npy", "a.npz", "a.parquet", "a.xlsx", "a.arff", "a.csv", "a.csv.gz"])
def test_a_file_that_is_not_of_its_format(name, tmp_path):
    (tmp_path / name).write_bytes(bytes(range(256)))
    with pytest.raises(SpecError, match=name):
        read_label_file(tmp_path / name, 4)


@given(st.lists(st.integers(-2, 5), min_size=3), st.randoms(), st.sampled_from(",;\t "), st.integers(0, 1))
def test_ids_undo_any_shuffle(tmp_path_factory, labels, random, separator, first):
    rows = [f"{i}{separator}{label}" for i, label in enumerate(labels, first)]
    random.shuffle(rows)
    path = tmp_path_factory.mktemp("ids") / "labels.txt"
    path.write_text("\n".join([f"id{separator}c", *rows]))
    assert read_label_file(path, len(labels))["c"].tolist() == [max(label, -1) for label in labels]

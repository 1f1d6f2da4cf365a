import json
from pathlib import Path

import numpy as np
import pytest

import dpgen
from dpgen.generation.spec import make_spec
from dpgen.plugins import protocol, registered

RELEASED = json.loads(Path(__file__).with_name("released_specs.json").read_text())
"""What dpgen 0.1.0 wrote for each set of keys."""


@pytest.mark.parametrize("case", RELEASED, ids=lambda case: case["folder"])
def test_a_released_spec_keeps_its_folder_keys_rows_and_density(case, tmp_path):
    data = dpgen.load(dpgen.write(tmp_path, **case["keys"]))
    assert (data.folder.name, " ".join(data.spec), " ".join(data.table)) == (
        case["folder"],
        case["spec"],
        case["table"],
    )
    wave = np.cos(np.arange(data.n))
    sums = [wave @ data.labels, wave @ data.X @ np.arange(1, data.dim + 1), data.mixture.log_density(data.X).sum()]
    sums.append(sum(abs(values).sum() for values in data.table.values()))
    np.testing.assert_allclose(sums, case["sums"], rtol=1e-8)


@pytest.mark.parametrize("group", ["prior", "base", "shape", "option"])
def test_every_plugin_satisfies_its_protocol(group):
    assert all(isinstance(kind(), protocol(group)) for kind in registered(group).values())


@pytest.mark.parametrize(
    "keys",
    [
        {"base.sigma": 0.5},
        {"base": {"sigma": 0.5}, "prior": None},
        {"base": "normal", "base.sigma": 0.5},
        {"base": {"name": "normal", "sigma": 0.5}},
        {"base": {"_target_": "dpgen.Normal", "sigma": 9}, "base.sigma": 0.5},
        {"base": dpgen.Normal(), "base.sigma": 0.5},
    ],
)
def test_every_way_to_give_a_plugin_makes_one_spec(keys):
    assert make_spec(**keys) == make_spec(base=dpgen.Normal(sigma=0.5))


def test_names_work_beside_alpha_and_in_a_process():
    assert dpgen.generate(prior="pitman_yor", alpha=7).spec["alpha"] == 7
    assert dpgen.DirichletProcess(base="niw").base == dpgen.NormalInverseWishart()


def test_a_mixture_is_a_file_or_a_dict(tmp_path):
    (tmp_path / "given.yaml").write_text("means: [[0, 0], [3, 1]]\ncovariances: [&round [1e0, 1], *round]\n")
    listed = dpgen.generate(mixture={"means": [[0, 0], [3, 1]]})
    assert np.array_equal(dpgen.generate(mixture=tmp_path / "given.yaml").X, listed.X)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("means: " + "[" * 200 + "]" * 200, "nested"),
        ("means: &a [*a]", "refers to itself"),
        ("a0: &a0 [1]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(40)), "nested"),
        ("a0: &a0 1\n" + "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i},' * 200}]\n" for i in range(4)), "aliases"),
        ("7", "YAML"),
    ],
    ids=range(5),
)
def test_a_file_that_would_explode_is_refused(tmp_path, text, message):
    (tmp_path / "bad.yaml").write_text(text)
    with pytest.raises(dpgen.SpecError, match=message):
        make_spec(mixture=tmp_path / "bad.yaml")

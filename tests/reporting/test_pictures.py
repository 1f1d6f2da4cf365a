import os

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from matplotlib.text import Text
from PIL import Image

import dpgen
from dpgen.model.scene import Scene
from dpgen.reporting.pictures import Projection, draw_dataset, draw_scene, draw_stick, save
from dpgen.reporting.pictures.colours import NOISE, colours
from dpgen.reporting.pictures.film import frame_counts
from dpgen.reporting.pictures.matched import MatchedLabels


def words(figure):
    return "\n".join(text.get_text() for text in figure.findobj(Text))


def painted(*collections):
    """The colour at each place."""
    pairs = (pair for dots in collections for pair in zip(dots.get_offsets(), dots.get_facecolors(), strict=True))
    return {tuple(place): tuple(colour[:3]) for place, colour in pairs}


def pieces(stick):
    (bar,) = stick.collections
    return [np.ptp(path.vertices[:, 0]) for path in bar.get_paths()], bar.get_facecolors()[:, :3]


def own_data(X, labels, **fields):
    return dpgen.Dataset(X, labels if labels.max() >= 0 else None, **fields)


def test_points_means_and_stick_share_their_colours():
    data = dpgen.generate(n=200, alpha=3)
    (ax,) = dpgen.plot(data).axes
    widths, palette = pieces(ax.child_axes[0])
    assert widths == pytest.approx(data.table["weight"])
    assert ax.child_axes[0].get_xlim() == (0, 1)
    assert painted(ax.collections[0]) == dict(zip(map(tuple, data.X), map(tuple, palette[data.labels]), strict=True))
    assert painted(ax.collections[-1]) == dict(zip(map(tuple, data.table["mean"]), map(tuple, palette), strict=True))


def test_prediction_has_matching_colours_and_crosses_on_its_mistakes():
    data = dpgen.generate(n=200)
    predicted, wrong = 50 - data.labels, np.flatnonzero(data.labels == 0)[:3]
    predicted[wrong] = [49, 99, -1]
    figure = dpgen.plot(data, predicted)
    truth, (dots, crosses) = painted(figure.axes[0].collections[0]), map(painted, figure.axes[1].collections[:2])
    assert len(dots) == 197
    assert dots.items() <= truth.items()
    other, new, noise = (crosses[tuple(x)] for x in data.X[wrong])
    assert (other, noise) == (tuple(colours(np.array([1]))[0]), NOISE)
    assert new not in truth.values()
    assert "3 mistakes (1.5%)" in words(figure)
    assert f"ARI {dpgen.score(data.labels, predicted).ari:.3f}" in words(figure)


@given(st.lists(st.tuples(st.integers(-1, 4), st.integers(-1, 6)), max_size=40))
def test_marked_mistakes_are_those_of_the_accuracy(pairs):
    truth, predicted = np.array([(0, 0), *pairs]).T
    matched = MatchedLabels.of(truth, predicted)
    wrong = (matched.renamed(predicted) != truth)[truth >= 0]
    assert wrong.sum() == matched.mistakes
    assert 1 - wrong.mean() == pytest.approx(dpgen.score(truth, predicted).accuracy)
    assert matched.shares()[0].sum() == pytest.approx(np.mean(predicted >= 0))


def test_histogram_stacks_every_point():
    data = dpgen.generate(dim=1, alpha=10)
    bars = [path.vertices for path in dpgen.plot(data).axes[0].collections[0].get_paths()]
    assert sum(np.ptp(bar[:, 1]) for bar in bars) == 500
    left, right = max(bars, key=lambda bar: bar[2, 1])[:2, 0]
    assert max(bar[2, 1] for bar in bars) == ((left <= data.X) & (right > data.X)).sum()


def test_far_points_are_counted_and_do_not_stretch_the_frame():
    X = np.random.default_rng(0).uniform(-1, 1, (500, 2))
    X[:2] = [[1e9, 0], [0, -1e5]]
    figure = dpgen.plot(own_data(X, np.full(500, -1)))
    assert "2 points beyond the frame" in words(figure)
    assert np.ptp(figure.axes[0].get_xlim()) < 3


def test_a_small_cluster_beside_a_dominant_one_stays_in_the_frame():
    labels = np.repeat([0, 1], [990, 10])
    X = np.random.default_rng(0).normal(5.0 * labels[:, None], 0.3, (1000, 2))
    assert "beyond" not in words(dpgen.plot(own_data(X, labels)))


@pytest.mark.parametrize(("stretch", "ratio"), [(2, 1), (1000, 1000)])
def test_axes_share_a_scale_unless_that_flattens_the_picture(stretch, ratio):
    view = Projection.of(np.array([[0.0, 0], [1, stretch]]))
    assert view.high - view.low == pytest.approx(1.08 * stretch / np.array([ratio, 1]))


def test_projection_finds_the_clusters_among_louder_noise():
    labels = np.arange(900) % 3
    means = np.zeros((3, 12))
    means[1, 4] = means[2, 7] = 5
    X = means[labels] + np.random.default_rng(0).normal(0, np.where(means.any(axis=0), 0.3, 4), (900, 12))
    view = Projection.of(X, labels, means)
    assert (view.directions[[4, 7]] ** 2).sum() > 1.98
    assert all("projected from 12 dimensions" in name for name in view.names)


def test_a_large_dataset_is_sampled_without_loading_it(tmp_path):
    data = dpgen.load(dpgen.write(tmp_path, n=200_000), lazy=True)
    figure = dpgen.plot(data, points=1000)
    assert "X" not in vars(data)
    assert "random sample of 1,000 rows" in words(figure)
    assert sum(len(dots.get_offsets()) for dots in figure.axes[0].collections[:-1]) == 1000


def test_two_hundred_clusters_have_their_own_colours_and_a_million_fit_on_the_stick():
    assert len(np.unique((colours(np.arange(-1, 200)) * 255).round(), axis=0)) == 201
    draw_stick(ax := Figure().subplots(), np.append(0.5, np.full(10**6, 4e-7)))
    widths, palette = pieces(ax)
    assert len(widths) <= 2000
    assert sum(widths) == pytest.approx(0.9)
    assert np.sum(widths, where=(palette == palette[0]).all(axis=1)) == pytest.approx(0.5, abs=1e-3)


def test_a_users_names_stay_text(tmp_path):
    X, labels = np.arange(12.0).reshape(6, 2), np.array([0, 0, 1, 1, -1, 1])
    data = own_data(X, labels, column_names=[r"$\oops$", "a\0b"], class_names=["_low", r"$\high{$"])
    figure = dpgen.plot(data, list("aabbbb"), name=r"$\x$")
    save(figure, tmp_path / "a.svg")
    assert all(text in words(figure) for text in (r"$\oops$", "a b", "_low", r"$\high{$", r"$\x$", "outlier"))
    assert "mistake" not in words(figure)


@pytest.mark.parametrize("dim", [1, 2, 3])
@pytest.mark.parametrize("label", [-1, 0])
def test_one_row_lies_inside_a_frame(dim, label):
    data = own_data(np.full((1, dim), 1e80), np.array([label]))
    view = draw_dataset(Figure().subplots(), data)
    assert (view.low < view.high).all()
    assert view.project(data.X)[1].all()
    assert "0 clusters" in words(dpgen.plot(data, [-1]))


@pytest.mark.parametrize(("name", "magic"), [("a.PNG", b"\x89PNG"), ("a.svg", b"<?xml"), ("new/a.pdf", b"%PDF")])
def test_the_suffix_decides_the_format(tmp_path, name, magic):
    assert save(Figure(), tmp_path / name).read_bytes().startswith(magic)


def test_a_failed_save_leaves_the_earlier_file(tmp_path):
    (file := tmp_path / "a.svg").write_text("earlier")
    (figure := Figure()).text(0, 0, r"$\oops$")
    with pytest.raises(ValueError, match="oops"):
        save(figure, file)
    assert (list(tmp_path.iterdir()), file.read_text()) == ([file], "earlier")


def test_gallery_has_a_row_of_different_draws_for_each_alpha():
    axes = dpgen.gallery([0.5, 20], draws=3, n=100).axes
    counts = [len(set(painted(ax.collections[0]).values())) for ax in axes]
    assert [int(ax.child_axes[0].get_title().split()[0]) for ax in axes] == counts
    assert [ax.get_subplotspec().rowspan.start for ax in axes] == [0, 0, 0, 1, 1, 1]
    assert max(counts[:3]) < 10 < min(counts[3:])
    assert len({pieces(ax.child_axes[0])[0][0] for ax in axes}) == 6


def test_a_scene_replaces_the_one_before_and_marks_its_draw():
    scene, ax = Scene.of(dpgen.DirichletProcess(5), 40, 0), Figure().subplots()
    draw_scene(ax, scene)
    stick = draw_scene(ax, early := scene.first(7))
    assert (stick.get_title(), len(painted(ax.collections[0]))) == (early.title, 7)
    assert pieces(stick)[0] == pytest.approx(early.weights)
    assert {line.get_xdata()[0] for line in stick.lines} == {scene.places[6]}
    assert list(painted(ax.collections[-1]).values()).count((1, 1, 1)) == len(early.means) - early.k > 0


def test_film_has_a_frame_for_each_point(tmp_path):
    dpgen.animate(tmp_path / "a.gif", n=6, fps=4, dim=1)
    with Image.open(tmp_path / "a.gif") as film:
        assert (film.n_frames, film.info["duration"]) == (6, 250)


@given(st.integers(1, 10**6) | st.integers(1, 200), st.integers(2, 1000))
def test_frames_run_from_the_first_point_to_the_last(n, frames):
    counts = frame_counts(n, frames)
    assert (counts[0], counts[-1], len(counts)) == (1, n, min(n, frames))
    assert (np.diff(counts) > 0).all()


def test_saving_touches_nothing_else_in_the_folder(tmp_path):
    (own := tmp_path / ".staging" / "own").mkdir(parents=True)
    os.utime(own, (0, 0))
    file = save(Figure(), tmp_path / "a.png")
    assert set(tmp_path.rglob("*")) == {own.parent, own, file}

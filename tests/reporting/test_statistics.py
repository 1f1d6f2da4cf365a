"""The worked example is Demšar's (2006), as SciPy's test_friedmanchisquare gives it with its results from R."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from dpgen.reporting.comparison.statistics import Estimate, Friedman, fewest_units, holm, signed_rank, units_needed

AUC = np.array([
    [.763, .599, .954, .628, .882, .936, .661, .583, .775, 1, .940, .619, .972, .957],
    [.768, .591, .971, .661, .888, .931, .668, .583, .838, 1, .962, .666, .981, .978],
    [.771, .590, .968, .654, .886, .916, .609, .563, .866, 1, .965, .614, .9751, .946],
    [.798, .569, .967, .657, .898, .931, .685, .625, .875, 1, .962, .669, .975, .970],
]).T  # fmt: skip


def test_friedman_on_the_published_example():
    test = Friedman.of(AUC)
    assert test.statistic == pytest.approx(10.2283464566929)
    assert test.by_permutation and test.p == pytest.approx(0.0167215803284414, abs=0.005)
    # The paper leaves out the correction for ties, and prints 9.28.
    assert 12 * 14 / 20 * ((test.ranks**2).sum() - 25) == pytest.approx(9.28, abs=0.005)
    assert test.ranks.argmax() == 0


def test_critical_difference_is_the_95th_percentile_of_the_range_of_mean_ranks():
    ranks = np.random.default_rng(0).random((20_000, 14, 4)).argsort(axis=2).mean(axis=1)
    assert (np.ptp(ranks, axis=1) > Friedman.of(AUC).critical_difference).mean() == pytest.approx(0.05, abs=0.012)


def test_groups_join_ranks_closer_than_the_critical_difference():
    ranks = np.array([3.9, 1.0, 1.5, 2.4, 5.0])
    assert Friedman(ranks, 20, 0.001, 1.0).groups() == [(1.0, 1.5), (1.5, 2.4)]
    assert Friedman.of(np.ones((5, 3))).p == 1


def test_wilcoxon_on_the_published_example_by_counting_every_choice_of_signs():
    ranks = [1.5, 1.5, *range(3, 13)]  # of the 12 differences that are not 0; those ranked 1.5 and 5 are losses
    sums = np.array(list(itertools.product([0, 1], repeat=12))) @ ranks
    assert signed_rank(AUC[:, 1] - AUC[:, 0]) == (pytest.approx(2 * (sums <= 6.5).mean()), 1)
    assert signed_rank(np.zeros(9)) == (1, 0)


@given(st.lists(st.integers(1, 99), min_size=1, max_size=20, unique=True), st.integers(0, 20))
def test_wilcoxon_is_scipys_exact_test(sizes, losses):
    differences = np.array([-size if i < losses else size for i, size in enumerate(sizes)]) / 100
    assert signed_rank(differences)[0] == pytest.approx(stats.wilcoxon(differences, method="exact").pvalue)


def test_holm_by_hand():
    assert holm(np.array([0.01, 0.04, 0.03, 0.005, 0.6])) == pytest.approx([0.04, 0.09, 0.09, 0.025, 0.6])


@pytest.mark.parametrize("tests", [1, 3, 45])
def test_fewest_units(tests):
    fewest = fewest_units(tests)
    assert tests * signed_rank(np.arange(1.0, fewest + 1))[0] < 0.05 < tests * signed_rank(np.arange(1.0, fewest))[0]


@pytest.mark.parametrize("effect, tests", [(0.5, 1), (1, 6)])
def test_the_units_needed_give_four_chances_in_five(effect, tests):
    draws = np.random.default_rng(0).normal(effect, 1, (2000, units_needed(effect, tests)))
    assert (stats.wilcoxon(draws, axis=1, method="exact").pvalue < 0.05 / tests).mean() == pytest.approx(0.8, abs=0.06)


def test_even_blocks_give_students_interval_on_their_means():
    values = np.random.default_rng(0).random((3, 7))
    estimate = Estimate.of(values.reshape(-1, 1), np.full(21, 1 / 21), np.tile(np.arange(7), 3), np.repeat(range(3), 7))
    student = stats.ttest_1samp(values.mean(axis=0), 0)
    assert estimate.mean + estimate.margin == pytest.approx(student.confidence_interval().high)
    assert estimate.p == pytest.approx(student.pvalue)


def coverage(seeds, shared=0.0, draw="normal", apart=0.0):
    """``seeds`` lists each scenario's. ``shared`` is a seed's effect in all, and ``apart`` spreads their means."""
    rng, sizes = np.random.default_rng(0), [len(each) for each in seeds]
    blocks, strata = np.concatenate(seeds), np.repeat(range(len(seeds)), sizes)
    noise = rng.normal(size=(len(blocks), 20_000))
    noise = noise.round() if draw == "tied" else noise
    means = apart * (np.arange(len(seeds)) - (len(seeds) - 1) / 2)
    values = means[strata, None] + noise + shared * rng.normal(size=(blocks.max() + 1, 20_000))[blocks]
    estimate = Estimate.of(values, 1 / (len(seeds) * np.array(sizes)[strata]), blocks, strata)
    return (np.abs(estimate.mean) <= estimate.margin).mean()


@pytest.mark.parametrize("shared, draw, apart", [(0, "normal", 0), (2, "normal", 0), (0, "normal", 5), (1, "tied", 5)])
@pytest.mark.parametrize(
    "seeds",
    [
        [range(3), range(3), range(3), range(100)],
        [range(5), range(10), range(20)],
        [range(3), range(3, 6), range(6, 9)],
        [range(10), range(1, 10), [0, 2, 3, 5, 6, 7, 9]],
    ],
    ids=["3-3-3-100", "5-10-20", "disjoint", "gaps"],
)
def test_intervals_cover_95_percent_with_uneven_seeds(seeds, shared, draw, apart):
    assert 0.94 < coverage(seeds, shared, draw, apart) < 0.965


def test_a_scenario_of_one_seed_makes_the_interval_no_narrower():
    assert coverage([range(12), range(4), range(1)], shared=1) > 0.945


@pytest.mark.parametrize("wins, losses", [(11, 3), (15, 6), (530, 470), (2600, 2400)])
def test_differences_of_one_size_give_the_sign_test(wins, losses):
    p, leaning = signed_rank(np.array([0.1] * wins + [-0.1] * losses))
    assert (p, leaning) == (pytest.approx(stats.binomtest(wins, wins + losses).pvalue, rel=2e-3), 1)


@given(st.lists(st.integers(-3, 3).filter(bool), min_size=1, max_size=9))
def test_wilcoxon_with_ties_by_counting_every_choice_of_signs(differences):
    ranks = stats.rankdata(np.abs(differences))
    sums = np.array(list(itertools.product([-1, 1], repeat=len(ranks)))) @ ranks
    expected = (np.abs(sums) >= abs(ranks @ np.sign(differences))).mean()
    assert signed_rank(np.array(differences, dtype=float))[0] == pytest.approx(expected)


@pytest.mark.parametrize("size", [14, 400])
def test_wilcoxon_holds_its_level_with_ties_and_zeros(size):
    draws = np.random.default_rng(0).normal(0, 4, (3000, size)).round().clip(-9, 9) ** 3
    draws = draws if size < 100 else np.sign(draws) * (np.arange(size) // 2)  # too many for the exact test
    assert 0.025 < np.mean([signed_rank(row)[0] < 0.05 for row in draws]) < 0.062


@pytest.mark.parametrize("units, algorithms, trials", [(5, 3, 400), (20, 4, 1000)])
def test_friedman_and_nemenyi_hold_their_level_with_ties(units, algorithms, trials):
    tests = list(map(Friedman.of, np.random.default_rng(0).integers(0, 3, (trials, units, algorithms))))
    assert 0.015 < np.mean([test.p < 0.05 for test in tests]) < 0.065
    assert np.mean([np.ptp(test.ranks) >= test.critical_difference for test in tests]) < 0.05

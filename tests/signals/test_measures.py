import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

from confoundry.analysis.signals import disclosure, disproportionality, ebgm, scan
from confoundry.analysis.signals.adjusted import adjusted_ror


def cases(seed, size=600, drugs=4, outcomes=5, share=0.3):
    random = np.random.default_rng(seed)
    return (random.random((size, columns)) < share for columns in (drugs, outcomes))


def table(drug, outcome):
    return np.array([[(x & y).sum() for y in (outcome, ~outcome)] for x in (drug, ~drug)])


def in_strata(*matrices_and_stratum):
    """The rows are shuffled on the way, as ranking them does."""
    found = scan.tables(*matrices_and_stratum, unseen=True).sample(frac=1, random_state=0)
    return scan.measured(scan.pooled(found, *matrices_and_stratum)).sort_index()


@given(st.integers(0, 999))
def test_every_table_is_what_counting_by_hand_gives(seed):
    drugs, outcomes = cases(seed, size=12, share=0.2)
    found = scan.tables(sp.csr_array(drugs), sp.csr_array(outcomes), unseen=True)
    expected = [table(drug, outcome).ravel() for drug in drugs.T for outcome in outcomes.T]
    assert np.array_equal(found[list("abcd")], expected)
    seen = scan.tables(sp.csr_array(drugs), sp.csr_array(outcomes))
    assert sorted(seen.to_numpy().tolist()) == found[found["a"] > 0].to_numpy().tolist()


def test_strata_are_pooled_as_statsmodels_pools_them():
    drugs, outcomes = cases(0)
    stratum = np.arange(600) % 7
    found = in_strata(sp.csr_array(drugs), sp.csr_array(outcomes), stratum)
    for row in found.itertuples():
        drug, outcome = drugs[:, row.drug], outcomes[:, row.outcome]
        parts = [table(drug[stratum == n], outcome[stratum == n]) for n in range(7)]
        peer = sm.stats.StratifiedTable(parts)
        expected = peer.oddsratio_pooled, *peer.oddsratio_pooled_confint(), peer.riskratio_pooled
        assert (row.ror, row.ror_lower, row.ror_upper, row.prr) == pytest.approx(expected)
        # Mantel and Haenszel's variance has n - 1 where Cochran's has n.
        assert row.chi_square == pytest.approx(peer.test_null_odds().statistic, rel=0.02)


@given(st.integers(0, 999))
def test_one_stratum_is_no_stratum_even_with_zero_cells(seed):
    drugs, outcomes = map(sp.csr_array, cases(seed, size=10))
    crude = scan.measured(scan.tables(drugs, outcomes, unseen=True))
    pooled = in_strata(drugs, outcomes, np.zeros(10, np.int32))
    pd.testing.assert_frame_equal(pooled[crude.columns], crude)


def test_a_rare_pair_that_nobody_reported_is_no_signal():
    found = disproportionality.measures(0, 5, 10, 1_000_000)
    assert found["ror"] == found["ror_lower"] == found["prr"] == 0
    assert found["ror_upper"] > 1 > found["ic"]


@given(st.lists(st.integers(1, 300), min_size=4, max_size=4))
def test_chi_square_is_pearsons_and_a_small_p_is_never_below_fishers(cells):
    found = pd.DataFrame(scan.from_cells(*np.array(cells)[:, None]))
    row, square = scan.measured(scan.tested(found, 1)).iloc[0], np.reshape(cells, (2, 2))
    assert row.chi_square == pytest.approx(stats.chi2_contingency(square, False)[0], abs=1e-9)
    fisher = stats.fisher_exact(square, "greater").pvalue
    assert row.p >= min(fisher, 0.2) * (1 - 1e-9)


def test_for_rare_pairs_p_is_close_to_fishers():
    found = scan.tested(pd.DataFrame(scan.from_cells(*np.array([[3, 97, 47, 19_853]]).T)), 1)
    fisher = stats.fisher_exact([[3, 97], [47, 19_853]], "greater").pvalue
    assert found["p"][0] == pytest.approx(fisher, rel=0.05)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=9), st.integers(0, 9))
def test_q_is_benjamini_and_hochbergs(p, unlisted):
    expected = stats.false_discovery_control([*p, *[1] * unlisted])[: len(p)]
    found = disproportionality.false_discovery_rates(np.array(p), len(p) + unlisted)
    assert found == pytest.approx(expected)


def test_a_scan_of_noise_discovers_only_the_planted_pair():
    drugs, outcomes = cases(1, size=20_000, drugs=200, outcomes=300, share=0.003)
    outcomes[np.flatnonzero(drugs[:, 7])[:10], 9] = True
    found = scan.everything(sp.csr_array(drugs), sp.csr_array(outcomes))
    assert (found["ror_lower"] > 1).sum() > 100
    assert found[found["q"] < 0.05][["drug", "outcome"]].to_numpy().tolist() == [[7, 9]]


@given(st.integers(1, 500), st.floats(-6, 6))
def test_ebgm_bounds_are_the_posteriors_quantiles(n, log_expected):
    prior, e = ebgm.Prior(0.2, 0.1, 2, 4, 1 / 3), np.exp(log_expected)
    gammas = prior[:2], prior[2:4]
    logs = [stats.nbinom.logpmf(n, shape, rate / (rate + e)) for shape, rate in gammas]
    weights = np.exp(logs - np.max(logs)) * [1, 2]

    def excess(ratio, level):
        below = [stats.gamma.cdf(ratio * (rate + e), shape + n) for shape, rate in gammas]
        return np.average(below, weights=weights) - level

    expected = [optimize.brentq(excess, 1e-9, 1e6, level) for level in (0.05, 0.95)]
    assert np.ravel(ebgm.bounds([n], [e], prior)) == pytest.approx(expected, rel=1e-3)


def test_ebgm_bounds_are_openebgms():
    prior = ebgm.Prior(3.2538, 0.3999, 2.0261, 1.9081, 0.06535)
    assert np.ravel(ebgm.bounds([16], [0.406436], prior)) == pytest.approx([15.68, 33.48], abs=0.01)


def test_ic_bounds_are_close_to_the_gamma_posteriors():
    n, e = np.array([3.0, 20, 500]), np.array([0.25, 9, 400])
    found = disproportionality.information_component(n, e)
    for name, level in (("ic_lower", 0.025), ("ic_upper", 0.975)):
        exact = np.log2(stats.gamma.ppf(level, n + 0.5) / (e + 0.5))
        assert found[name] == pytest.approx(exact, abs=0.1)


def test_the_adjusted_ror_is_logistic_regression_on_the_cases():
    (drug, outcome, gout), _ = (each.T for each in cases(2, drugs=3))
    age = np.arange(600) % 3
    design = np.column_stack([np.ones(600), drug, gout, age == 1, age == 2])
    peer = sm.Logit(outcome, design).fit(disp=False)
    found = adjusted_ror(drug, outcome, [gout, age])
    assert list(found.values())[:3] == pytest.approx(np.exp([peer.params[1], *peer.conf_int()[1]]))
    assert np.isnan(adjusted_ror(drug, outcome, [drug])["adjusted_ror"])


@given(st.lists(st.lists(st.integers(0, 9), min_size=2, max_size=2), min_size=1, max_size=6))
def test_no_small_count_follows_from_a_total_and_its_shown_parts(parts):
    counts = np.array(parts)
    withheld = disclosure.withheld_parts(counts)
    assert not disclosure.too_few(*counts[~withheld].T).any()
    assert withheld.all() or not disclosure.too_few(*counts[withheld].sum(axis=0))

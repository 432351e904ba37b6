import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

from confoundry.analysis.effects import cross_sectional, logistic, network


def simulate(seed, size, confounders, log_odds_ratio=0.4):
    """Columns for the outcome, the drug and a chain of confounders; and the true Δ."""
    random, columns = np.random.default_rng(seed), []
    for _ in range(confounders):
        columns.append(random.random(size) < 0.2 + 0.3 * (columns[-1] if columns else 0))
    burden = 0.5 * np.sum(columns, axis=0)
    drug = random.random(size) < expit(burden - 2)
    outcome = random.random(size) < expit(burden - 3 + log_odds_ratio * drug)
    return [outcome, drug, *columns], np.mean(
        expit(burden - 3 + log_odds_ratio) - expit(burden - 3)
    )


@given(st.integers(0, 10_000), st.integers(1, 5))
def test_beta_from_the_table_is_statsmodels_on_the_rows(seed, confounders):
    columns, _ = simulate(seed, 3000, confounders)
    peer = sm.Logit(columns[0], sm.add_constant(np.transpose(columns[1:]).astype(float))).fit(
        disp=0
    )
    found = cross_sectional.regression(cross_sectional.tabulate(columns))
    assert (found.beta, found.error) == pytest.approx((peer.params[1], peer.bse[1]), abs=1e-8)
    assert not found.penalised
    contrast = peer.get_margeff(dummy=True)
    assert found.effect.difference.estimate == pytest.approx(contrast.margeff[0])
    assert found.effect.difference_error == pytest.approx(contrast.margeff_se[0], rel=1e-4)


def test_separation_gives_firths_estimate():
    # In a 2x2 table that is the odds ratio with a half added to each cell.
    found = cross_sectional.regression(np.array([[90, 20], [10, 0]]))
    assert found.penalised
    assert found.beta == pytest.approx(np.log(0.5 / 20.5 / (10.5 / 90.5)))
    assert np.isnan(logistic.fit([[1, 0, 0], [1, 1, 1]], [1, 2], [9, 9]).coefficients[2])


@settings(max_examples=300)
@given(st.lists(st.sampled_from([0, 0, 1, 7, 291, 3019, 10**6]), min_size=8, max_size=8))
def test_empty_cells_never_give_a_runaway_or_falsely_precise_beta(cells):
    table = np.reshape(cells, (2, 2, 2))
    if table.any() and (found := cross_sectional.regression(table)):
        assert abs(found.beta) < 32
        smallest = table.sum(axis=2).min()
        assert found.error > 0.7 / np.sqrt(smallest + 1)
        assert found.penalised or smallest > 0


def test_the_network_finds_the_chain_and_delta_is_an_intervention():
    columns, truth = simulate(0, 2_000_000, 6)
    table = cross_sectional.tabulate(columns)
    learnt = {frozenset(arc) for arc in cross_sectional.structure(table) if min(arc) > 1}
    assert learnt == {frozenset((n, n + 1)) for n in range(2, 7)}
    delta = cross_sectional.delta(table, cross_sectional.regression(table).risks)
    assert delta == pytest.approx(truth, abs=0.003)
    assert columns[0][columns[1]].mean() - columns[0][~columns[1]].mean() > 2 * delta


def test_the_drugs_arc_stays_where_the_search_would_drop_it():
    table = cross_sectional.tabulate(simulate(0, 50_000, 10)[0])
    required = {(c, end) for c in range(2, 12) for end in (0, 1)}
    assert (1, 0) not in network.mmhc(table, required)
    assert cross_sectional.delta(table, cross_sectional.regression(table).risks) > 0.03


def test_structure_and_inference_are_bnlearns_on_asia(data):
    rows = pd.read_csv(data / "oracles/asia.csv") == "yes"
    table = cross_sectional.tabulate([rows[name] for name in rows])
    arcs = network.mmhc(table)
    assert {rows.columns[a] + rows.columns[b] for a, b in arcs} == {"BD", "LE", "SB", "TE", "SL"}
    joint = network.joint(table, arcs)
    # P(D | L). Both are from bnlearn 5.1.
    assert joint[:, :, :, 1, ..., 1].sum() / joint[:, :, :, 1].sum() == pytest.approx(0.5784078844)

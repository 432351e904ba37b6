import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from confoundry.analysis.signals import disproportionality, ebgm


@given(st.lists(st.integers(1, 10**7), min_size=4, max_size=4))
def test_ratios_and_bounds_agree_with_statsmodels(cells):
    peer, found = sm.stats.Table2x2(np.reshape(cells, (2, 2))), disproportionality.measures(*cells)
    expected = [
        peer.oddsratio,
        *peer.oddsratio_confint(),
        peer.riskratio,
        *peer.riskratio_confint(),
    ]
    assert [found[name] for name in list(found)[:6]] == pytest.approx(expected, rel=1e-5)


@given(st.lists(st.integers(0, 3), min_size=3, max_size=3))
def test_zero_cells_give_finite_measures(others):
    assert np.isfinite(list(disproportionality.measures(1, *others).values())).all()


def test_the_fitted_prior_shrinks_as_the_true_one_does():
    """In the published model, a pair's gamma is drawn first, then a count until it is above 0."""
    random, size = np.random.default_rng(0), 200_000
    expected, first = random.lognormal(0, 1.5, size), random.random(size) < 0.1
    shape, rate = np.where(first, 3, 2), np.where(first, 0.4, 2)
    counts = stats.nbinom(shape, rate / (rate + expected))
    fitted = ebgm.fit_prior(counts.ppf(random.uniform(counts.pmf(0), 1)), expected)
    counts, means = [3, 16, 40], [0.3, 0.4, 20]
    truth = ebgm.ebgm(counts, means, ebgm.Prior(3, 0.4, 2, 2, 0.1))
    assert ebgm.ebgm(counts, means, fitted) == pytest.approx(truth, rel=0.03)


def test_the_prior_fitted_to_caers_is_openebgms(data):
    reports = pd.read_csv(data / "oracles/caers.csv.gz")[["id", "var1", "var2"]].drop_duplicates()
    pairs = reports.groupby(["var1", "var2"]).size().reset_index(name="n")
    margins = [pairs[side].map(reports.groupby(side)["id"].nunique()) for side in ("var1", "var2")]
    prior = ebgm.fit_prior(pairs["n"], margins[0] * margins[1] / reports["id"].nunique())
    assert len(pairs) == 17_189
    assert prior == pytest.approx((3.2538, 0.3999, 2.0261, 1.9081, 0.06535), rel=0.03)
    assert ebgm.ebgm(16, 0.406436, prior) == pytest.approx(23.26, rel=0.005)

import numpy as np
import pytest
import scipy.sparse as sp
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from statsmodels.duration.survfunc import SurvfuncRight

from confoundry.analysis.effects import propensity, risk
from confoundry.analysis.effects.new_user import Cohort, analyse


@given(st.integers(0, 10_000))
def test_risk_is_the_weighted_kaplan_meier_of_statsmodels(seed):
    random = np.random.default_rng(seed)
    days, event, weights = random.integers(1, 30, 80), random.random(80) < 0.4, random.random(80)
    peer = SurvfuncRight(days, event, freq_weights=weights)
    assert risk.cumulative_risk(days, event, weights)[0] == pytest.approx(1 - peer.surv_prob[-1])


def test_with_equal_weights_the_variance_is_greenwoods():
    random = np.random.default_rng(0)
    days = np.minimum(random.integers(1, 40, 300), 30)
    event = (random.random(300) < 0.3) & (days < 30)
    variance = risk.cumulative_risk(days, event, np.ones(300))[1]
    assert variance == pytest.approx(SurvfuncRight(days, event).surv_prob_se[-1] ** 2)


def test_without_censoring_the_interval_is_the_textbook_one():
    exposed = np.arange(2630) < 1800
    event = np.concatenate([np.arange(1800) < 355, np.arange(830) < 124])
    peer = sm.stats.Table2x2([[355, 1445], [124, 706]])
    found = risk.risk_ratio(exposed, np.where(event, 5, 365), event, np.ones(2630))
    assert found == pytest.approx((peer.riskratio, *peer.riskratio_confint()))


def simulate(seed, size=4000, ratio=1.5):
    """Five of 40 covariates confound, and the graph knows two. Censoring is independent."""
    random = np.random.default_rng(seed)
    history = random.random((size, 40)) < 0.25
    burden = history[:, :5].sum(axis=1)
    exposed = random.random(size) < expit(0.8 * burden - 1)
    happens = random.random(size) < 0.04 * 1.5**burden * ratio**exposed
    onset, leaves = random.integers(1, 366, size), np.minimum(random.integers(1, 1500, size), 365)
    event = happens & (onset <= leaves)
    names = [f"x{n}" for n in range(40)]
    covariates = sp.csc_array(history, dtype=float)
    return Cohort(
        exposed, np.where(event, onset, leaves), event, covariates, names, np.arange(40) < 2
    )


def test_forced_covariates_give_the_logistic_model_and_exact_balance():
    cohort = simulate(0)
    scores, used = propensity.propensity_scores(
        cohort.covariates, cohort.exposed, np.ones(40, bool)
    )
    peer = sm.Logit(cohort.exposed, sm.add_constant(cohort.covariates.toarray())).fit(disp=0)
    assert used.all()
    assert scores == pytest.approx(peer.predict(), abs=1e-5)
    weights = propensity.overlap_weights(scores, cohort.exposed)
    differences = propensity.standardised_differences(cohort.covariates, cohort.exposed, weights)
    assert np.abs(differences).max() < 1e-5


def test_the_estimate_is_unbiased_and_its_interval_covers_the_truth():
    results = [analyse(simulate(seed), 365) for seed in range(200)]
    assert np.mean([r.crude for r in results]) > 1.9
    assert np.exp(np.mean([np.log(r.adjusted.estimate) for r in results])) == pytest.approx(
        1.5, rel=0.03
    )
    assert 0.92 <= np.mean([r.adjusted.lower < 1.5 < r.adjusted.upper for r in results]) <= 0.99


def test_few_events_are_a_reason_for_caution():
    cohort = simulate(3, size=60)
    result = analyse(cohort, 365)
    assert result.verdict == "caution"
    assert any("too few events" in reason for reason in result.reasons)

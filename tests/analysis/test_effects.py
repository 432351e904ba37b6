import numpy as np
import pytest
import scipy.sparse as sp
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from statsmodels.duration.survfunc import SurvfuncRight

from confoundry.analysis.effects import dropout, propensity, risk
from confoundry.analysis.effects.new_user import Cohort, FollowUp, Method, analyse


@given(st.integers(0, 10_000))
def test_risk_is_the_weighted_kaplan_meier_of_statsmodels(seed):
    random = np.random.default_rng(seed)
    days, event, weights = random.integers(1, 30, 80), random.random(80) < 0.4, random.random(80)
    peer = SurvfuncRight(days, event, freq_weights=weights)
    assert risk.LifeTable(
        np.ones(80, bool), days, event, weights
    ).effect().exposed == pytest.approx(1 - peer.surv_prob[-1])


def test_with_equal_weights_the_variance_is_greenwoods():
    random = np.random.default_rng(0)
    days = np.minimum(random.integers(1, 40, 300), 30)
    event = (random.random(300) < 0.3) & (days < 30)
    variance = (
        risk.LifeTable(np.ones(300, bool), days, event, np.ones(300)).effect().difference_error ** 2
    )
    assert variance == pytest.approx(SurvfuncRight(days, event).surv_prob_se[-1] ** 2)


def test_without_censoring_the_interval_is_the_textbook_one():
    exposed = np.arange(2630) < 1800
    event = np.concatenate([np.arange(1800) < 355, np.arange(830) < 124])
    peer = sm.stats.Table2x2([[355, 1445], [124, 706]])
    found = risk.LifeTable(exposed, np.where(event, 5, 365), event, np.ones(2630)).effect().ratio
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
    covariates = sp.csr_array(history, dtype=float)
    return Cohort(
        exposed, np.where(event, onset, leaves), event, covariates, names, np.arange(40) < 2
    )


def test_forced_covariates_give_the_logistic_model_and_exact_balance():
    cohort = simulate(0)
    scores, used, _ = propensity.fit(cohort.covariates, cohort.exposed, np.ones(40, bool))
    peer = sm.Logit(cohort.exposed, sm.add_constant(cohort.covariates.toarray())).fit(disp=0)
    assert used.all()
    assert scores == pytest.approx(peer.predict(), abs=1e-5)
    weights = propensity.weights(scores, cohort.exposed)
    differences = propensity.standardised_differences(cohort.covariates, cohort.exposed, weights)
    assert np.abs(differences).max() < 1e-5


def test_the_estimate_is_unbiased_and_its_interval_covers_the_truth():
    results = [analyse(simulate(seed), Method()) for seed in range(200)]
    ratios = [each.effect.ratio for each in results]
    assert np.mean([each.crude.estimate for each in results]) > 1.9
    assert np.exp(np.log(ratios).mean(axis=0)[0]) == pytest.approx(1.5, rel=0.03)
    assert 0.92 <= np.mean([lower < 1.5 < upper for _, lower, upper in ratios]) <= 0.99


def test_few_events_are_a_reason_for_caution():
    result = analyse(simulate(3, size=60), Method())
    assert result.verdict == "caution"
    assert any("too few events" in reason for reason in result.reasons)


@pytest.mark.parametrize(("bias", "verdict"), [(1, "pass"), (1.6, "caution")])
def test_negative_controls_take_out_a_shared_bias(bias, verdict):
    cohort, random = simulate(1, size=20_000, ratio=1.5 * bias), np.random.default_rng(1)
    everyone, days = np.ones(20_000, bool), np.full(20_000, 365)
    controls = [
        (f"c{n}", FollowUp(everyone, days, random.random(20_000) < 0.05 * bias**cohort.exposed))
        for n in range(20)
    ]
    result = analyse(cohort, Method(), controls)
    assert result.verdict == verdict
    assert result.calibrated.lower < 1.5 < result.calibrated.upper < 1.8
    affected = (
        "affected",
        FollowUp(everyone, days, random.random(20_000) < 0.05 * 6**cohort.exposed),
    )
    assert analyse(cohort, Method(), [*controls, affected]).calibrated == result.calibrated
    assert analyse(cohort, Method(), [*controls, affected, affected]).calibrated.upper > 2
    too_few = analyse(cohort, Method(), controls[:4])
    assert (too_few.verdict, too_few.calibrated) == ("caution", None)


@given(st.integers(0, 10_000))
def test_the_hazard_ratio_is_coxs_with_a_robust_interval(seed):
    random = np.random.default_rng(seed)
    exposed, event = random.random((2, 60)) < 0.6
    days, weights = random.permutation(60) + 1, random.integers(1, 4, 60)
    rows = np.repeat(np.arange(60), weights)
    peer = sm.PHReg(days[rows], exposed[rows].astype(float), event[rows]).fit().params[0]
    found = risk.LifeTable(exposed, days, event, weights.astype(float)).hazard_ratio()
    assert np.log(found.estimate) == pytest.approx(peer, abs=1e-6)
    # Its variance is the infinitesimal jackknife's.
    nudged = (
        risk.LifeTable(exposed, days, event, weights * (1 + 1e-5 * row)).hazard_ratio()
        for row in np.eye(60)
    )
    error = np.linalg.norm([np.log(each.estimate / found.estimate) / 1e-5 for each in nudged])
    assert np.log(found.upper / found.estimate) == pytest.approx(1.96 * error, rel=1e-3)


@given(st.integers(0, 10_000))
def test_censoring_weights_give_the_kaplan_meier_risk(seed):
    random = np.random.default_rng(seed)
    days, (exposed, event) = (
        np.minimum(random.integers(0, 40, 200), 25),
        random.random((2, 200)) < 0.4,
    )
    weights = risk.censoring_weights(exposed, days, event, 25)
    expected = risk.LifeTable(exposed, days, event, np.ones(200)).effect().exposed
    assert np.mean((weights * event)[exposed]) == pytest.approx(expected)


def test_dropout_that_depends_on_a_covariate_makes_no_false_effect():
    covered = []
    for seed in range(100):
        random = np.random.default_rng(seed)
        exposed, history = random.random(6000) < 0.5, random.random((6000, 20)) < 0.4
        ulcer = history[:, 0]
        onset = np.where(
            random.random(6000) < 0.04 + 0.36 * ulcer, random.integers(1, 366, 6000), 999
        )
        leaves = exposed & ulcer & (random.random(6000) < 0.7)
        last = np.where(leaves, random.integers(1, 60, 6000), 365)
        follow_up = exposed, np.minimum(onset, last), onset <= last, np.ones(6000)
        assert risk.LifeTable(*follow_up).effect().ratio.upper < 0.8
        strata = dropout.strata(sp.csr_array(history, dtype=float), exposed, leaves)
        table = risk.LifeTable(*follow_up, strata)
        covered.append(
            [r.lower < 1 < r.upper for r in (table.effect().ratio, table.hazard_ratio())]
        )
    assert (np.mean(covered, axis=0) >= 0.92).all()

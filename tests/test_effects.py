import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.neighbors import KNeighborsClassifier

from confoundry import effects
from confoundry.errors import QuestionError

ESTIMATORS = (effects.weighting, effects.standardisation, effects.aipw, effects.tmle)


def test_hernan_and_robins_results_on_nhefs(data):
    rows = pd.read_csv(data / "oracles/nhefs_complete.csv")
    categories, numbers = (
        ["sex", "race", "education", "exercise", "active"],
        ["age", "smokeintensity", "smokeyrs", "wt71"],
    )
    squares = {f"{name}2": rows[name] ** 2 for name in numbers}
    rows = rows.astype(dict.fromkeys(categories, "category")).assign(**squares)
    question = rows, "qsmk", "wt82_71", [*categories, *numbers, *squares]
    assert effects.weighting(*question).difference == pytest.approx(
        (3.4405, 2.411, 4.470), abs=6e-4
    )
    standardised = effects.standardisation(*question, interactions=["smokeintensity"])
    assert round(standardised.difference.estimate, 3) == 3.517
    for estimator in (effects.aipw, effects.tmle):
        assert estimator(*question).difference == pytest.approx((3.445, 2.49, 4.40), abs=0.01)


def simulate(seed, size, exposure_power=1, outcome_power=1):
    """The rows, and each target's true difference. A power of 2 makes that linear model wrong."""
    random = np.random.default_rng(seed)
    x = random.uniform(-1, 2, size)
    score = expit(x**exposure_power - 1)
    exposed = random.random(size) < score
    risks = [expit(0.9 * x**outcome_power - 2.5 + 0.8 * level) for level in (1, 0)]
    rows = pd.DataFrame(
        {"x": x, "a": exposed, "y": random.random(size) < np.where(exposed, *risks)}
    )
    tilts = {"ate": None, "att": score, "overlap": score * (1 - score)}
    return rows, {k: np.average(risks[0] - risks[1], weights=v) for k, v in tilts.items()}


@pytest.mark.parametrize(
    ("estimator", "target"),
    [
        *((each, "overlap") for each in ESTIMATORS),
        *(
            (each, target)
            for each in (effects.weighting, effects.tmle)
            for target in ("ate", "att")
        ),
    ],
)
def test_intervals_cover_each_targets_effect(estimator, target):
    truth = simulate(0, 10**6)[1][target]
    found = np.array(
        [
            estimator(simulate(n, 1500)[0], "a", "y", ["x"], target=target).difference
            for n in range(120)
        ]
    )
    assert found[:, 0].mean() == pytest.approx(truth, abs=0.007)
    assert np.mean((found[:, 1] < truth) & (truth < found[:, 2])) >= 0.91
    assert np.mean(found[:, 2] - found[:, 0]) < 1.3 * 1.96 * found[:, 0].std()


@pytest.mark.parametrize("powers", [(1, 2), (2, 1)])
def test_either_right_model_is_enough_for_aipw_and_tmle(powers):
    rows, truths = simulate(1, 300_000, *powers)
    for estimator in (effects.aipw, effects.tmle):
        found = estimator(rows, "a", "y", ["x"]).difference.estimate
        assert found == pytest.approx(truths["ate"], abs=0.005)


def test_a_cross_fitted_learner_mends_two_wrong_models_and_repeats():
    rows, truths = simulate(2, 30_000, 2, 2)
    assert effects.tmle(rows, "a", "y", ["x"]).difference.lower > truths["ate"]
    options = {"learner": HistGradientBoostingClassifier(max_iter=40, max_depth=3), "folds": 2}
    found = effects.tmle(rows, "a", "y", ["x"], **options)
    assert found.difference.lower < truths["ate"] < found.difference.upper
    assert found == effects.tmle(rows, "a", "y", ["x"], **options)


def test_a_noisy_learner_does_not_make_wild_weights():
    rows, truths = simulate(4, 3000)
    found = effects.weighting(rows, "a", "y", ["x"], learner=RandomForestClassifier(10)).difference
    assert found.lower < truths["ate"] < found.upper < found.lower + 0.08


def test_numbers_held_as_objects_or_dates_stay_numbers():
    rows = simulate(0, 500)[0].round(1)
    dates = pd.Timestamp(2020, 1, 1) + pd.to_timedelta(rows["x"], "D")
    expected = effects.aipw(rows, "a", "y", ["x"]).difference
    for column in (rows["x"].astype(object), dates):
        found = effects.aipw(rows.assign(x=column), "a", "y", ["x"])
        assert found.difference == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("learner", [None, KNeighborsClassifier(300)])
def test_censoring_is_allowed_for(learner):
    rows, truths = simulate(3, 20_000)
    random = np.random.default_rng(3)
    onset = np.where(rows["y"], random.uniform(0, 365, len(rows)), np.inf)
    leaves = random.exponential(np.where(rows["a"], 400, 2000))
    rows = rows.assign(y=onset <= leaves, t=np.minimum(onset, leaves))
    assert effects.aipw(rows, "a", "y", ["x"]).difference.upper < truths["ate"]
    found = effects.aipw(rows, "a", "y", ["x"], days="t", risk_days=365, learner=learner).difference
    assert found.lower < truths["ate"] < found.upper


def test_what_cannot_be_estimated_is_an_error_that_says_why():
    rows = simulate(0, 200)[0].assign(gap=np.nan, copy=lambda r: r["a"], text="no", flat=1)
    for arguments, options, cause in [
        (("a", "y", ["gap"]), {}, "200 missing values"),
        (("a", "y", ["copi"]), {}, "Did you mean 'copy'"),
        (("x", "y", []), {}, "both 0 and 1"),
        (("a", "text", []), {}, "finite numbers"),
        (("a", "flat", []), {}, "same for everyone"),
        (("a", "copy", []), {}, "no events"),
        (("a", "y", ["copy"]), {}, "cannot be compared"),
        (("a", "y", ["a"]), {}, "also be a covariate"),
        (("a", "y", []), {"taget": "att"}, "Did you mean 'target'"),
        (("a", "x", []), {"learner": KNeighborsClassifier()}, "regressor"),
    ]:
        with pytest.raises(QuestionError, match=cause):
            effects.tmle(rows, *arguments, **options)

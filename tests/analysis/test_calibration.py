import numpy as np
import pandas as pd
import pytest

from confoundry.effects import calibrate_with_positives, fit_null


def test_ohdsis_published_null(data):
    rows = pd.read_csv(data / "oracles/sccs.csv")
    controls, (sertraline,) = rows[rows.groundTruth == 0], rows[rows.groundTruth == 1].itertuples()
    null = fit_null(controls.logRr, controls.seLogRr)
    assert (null.mean, null.sd) == pytest.approx((0.7922, 0.2834), abs=2e-4)
    assert round(null.expected_error, 3) == 0.793
    assert round(null.calibrate(sertraline.logRr, sertraline.seLogRr, known=True)[1], 3) == 0.839


def test_ohdsis_published_calibrated_interval(data):
    rows = pd.read_csv(data / "oracles/southworthReplication.csv")
    found = calibrate_with_positives(
        rows.logRr[0], rows.seLogRr[0], rows.logRr, rows.seLogRr, rows.trueLogRr
    )
    assert found == pytest.approx((-0.3118, -0.7340, 0.1067), abs=5e-4)


@pytest.mark.parametrize("controls", [5, 50])
def test_calibrated_intervals_cover_even_with_few_controls(controls):
    random, covered = np.random.default_rng(controls), []
    for _ in range(400):
        errors = random.uniform(0.05, 0.3, controls + 1)
        estimates = random.normal(0.3, np.hypot(0.15, errors))
        ratio, p = fit_null(estimates[1:], errors[1:]).calibrate(estimates[0], errors[0])
        covered.append(ratio.lower < 1 < ratio.upper)
        assert covered[-1] == (p > 0.05)
    assert 0.93 <= np.mean(covered) <= 0.985


def test_positive_controls_undo_a_bias_that_grows_with_the_effect():
    random = np.random.default_rng(0)
    truths, errors = np.repeat([0, 0.4, 0.7, 1.4], 100), np.full(400, 0.05)
    estimates = random.normal(0.2 + 0.5 * truths, 0.1)
    found = calibrate_with_positives(0.7, 0.05, estimates, errors, truths)
    assert found == pytest.approx((1, 1 - 0.392, 1 + 0.392), abs=0.06)

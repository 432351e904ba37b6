"""The whole estimate, on a simulated study with known effects."""

import json
import shlex
import shutil

import pytest
from sklearn.linear_model import LogisticRegression

import confoundry
from confoundry.errors import QuestionError
from confoundry.simulation import studies
from confoundry.simulation.studies import COMPARATOR, DRUG, Design
from tests.workspaces import command, source, write

NULL, HARM = "Simulated outcome 0", "Simulated outcome 1"
LABEL = f"drug,condition\n{DRUG},Simulated control 2\n"
LINKS = f"""subject,predicate,object,count
{DRUG},CAUSES,step,9\nstep,CAUSES,Simulated control 0,9\n{COMPARATOR},AFFECTS,Simulated control 1,1
"""


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    truths = studies.write(Design(hazard_ratios=(1, 2), controls=30), 1, folder)
    kg = write(
        folder,
        {"links.csv": LINKS, "label.csv": f"{LABEL}{COMPARATOR},rash\n"},
        omop=source("omop", "omop"),
        triples=source("triples", ["triples.csv", "links.csv"]),
        label=source("drug-knowledge", "label.csv", relation="adverse_effect"),
    )
    kg.refresh()
    return kg, truths


def test_a_drug_and_an_outcome_alone_give_a_calibrated_estimate(study):
    kg, truths = study
    null, harm = kg.estimate(DRUG, NULL), kg.estimate(DRUG, HARM)
    assert (harm.comparator, harm.verdict, harm.reasons) == (COMPARATOR, "pass", [])
    assert null.calibrated_lower < 1 < null.calibrated_upper < null.crude_upper
    assert 1 < harm.calibrated_lower < truths[HARM] < harm.calibrated_upper
    assert harm.calibrated_p < 0.05 < null.calibrated_p
    assert harm.risk_difference == pytest.approx(harm.risk_exposed - harm.risk_comparator)
    assert harm.hazard_ratio == pytest.approx(harm.risk_ratio, rel=0.1)
    assert harm.e_value > harm.e_value_bound > null.e_value_bound == 1
    assert list(harm.attrition.iloc[-1][1:]) == [harm.n_exposed, harm.n_comparator]
    assert harm.incidence["exposed"].iloc[-1] == pytest.approx(harm.risk_exposed)
    assert not {"Simulated mediator 1", "Simulated collider 1"} & set(harm.covariates)
    chosen = set(harm.negative_controls["outcome"])
    assert {f"Simulated control {n}" for n in range(30)} - chosen == {
        f"Simulated control {n}" for n in range(3)
    }


@pytest.mark.parametrize(
    "options",
    [
        {"target": "att"},
        {"target": "ATE", "estimator": "aipw"},
        {"estimator": "standardization"},
        {"estimator": "tmle", "learner": LogisticRegression(), "folds": 2},
    ],
    ids=str,
)
def test_other_targets_and_estimators_agree(study, options):
    kg, truths = study
    controls = [f"Simulated control {n}" for n in range(3, 9)]
    found = kg.estimate(DRUG, HARM, negative_controls=controls, **options)
    assert list(found.negative_controls["outcome"]) == controls
    assert 1 < found.calibrated_lower < truths[HARM] < found.calibrated_upper
    assert found.risk_ratio == pytest.approx(kg.estimate(DRUG, HARM).risk_ratio, rel=0.12)


def test_the_recorded_command_repeats_the_result(study):
    kg, _ = study
    found = kg.estimate(
        *(DRUG, HARM),
        risk_start=8,
        risk_days=200,
        lookback_days=90,
        adjust_for=["Simulated condition 100", "sex"],
        exclude=["Simulated condition 0", "age"],
        negative_controls=[],
    )
    assert {"Simulated condition 100", "female"} <= set(found.covariates)
    assert not {"Simulated condition 0", "age", "age squared"} & set(found.balance["covariate"])
    assert (found.verdict, found.calibrated_risk_ratio) == ("caution", None)
    done = command(*shlex.split(found.command)[1:], "--format", "json", cwd=kg.folder)
    assert json.loads(done.stdout)[0] == found.to_row()


def test_pairs_keep_their_order_and_a_failure_loses_nothing_else(study):
    kg, _ = study
    rows = (
        f"Drug;Outcome;Comparator\n{DRUG};{HARM};\nnothing;{HARM};\n\n{COMPARATOR};{NULL};{DRUG}\n"
    )
    (kg.folder / "pairs.csv").write_text(f"{rows}{DRUG};;\n{DRUG};{NULL};\n")
    done = command("estimate", "--pairs", "pairs.csv", "--format", "json", cwd=kg.folder)
    found = json.loads(done.stdout)
    assert [row["verdict"] for row in found] == ["pass", "refused", "pass", "refused", "pass"]
    assert "No concept is called 'nothing'" in found[1]["error"]
    assert "5 of 5" in done.stderr
    assert found[4] == kg.estimate(DRUG, NULL).to_row()
    assert found[2]["crude_risk_ratio"] == pytest.approx(1 / found[4]["crude_risk_ratio"])


def test_malecs_variants_and_the_random_control(study):
    kg, _ = study
    found = kg.estimate(DRUG, NULL, design="cross-sectional", all_variants=True)
    found = found.set_index(["search", "n_confounders"])
    assert found["covariates"]["psi", 5] == found["covariates"]["psi", 10][:5]
    assert [len(names) for names in found["covariates"]["random"]] == [5, 10]
    assert set(found["verdict"]) == {"caution"}
    single = kg.estimate(DRUG, NULL, design="cross-sectional", search="psi", n_confounders=5)
    assert (single.beta, single.delta) == tuple(found.loc["psi", 5][["beta", "delta"]])
    assert 0 < single.beta < found["beta"]["random", 5]


def test_options_are_checked(study):
    for options, cause in [
        ({"search": "psi"}, "cross-sectional design"),
        ({"risk_day": 3}, "Did you mean 'risk_days'"),
        ({"risk_days": 1.5}, "whole number"),
        ({"risk_start": 400}, "cannot start after"),
        ({"design": "cross-sectional", "per": "note"}, "no notes"),
        ({"design": "cross-sectional", "comparator": COMPARATOR}, "no comparator"),
        ({"adjust_for": "age", "exclude": "age"}, "both"),
    ]:
        with pytest.raises(QuestionError, match=cause):
            study[0].estimate(DRUG, NULL, **options)


def test_a_drug_that_the_labels_lack_is_a_reason_for_caution(study, tmp_path):
    folder = shutil.copytree(study[0].folder, tmp_path / "copy")
    (folder / "label.csv").write_text(LABEL)
    with confoundry.open(folder) as kg:
        kg.refresh()
        found = kg.estimate(DRUG, HARM)
    assert found.verdict == "caution"
    assert f"No loaded label lists effects of {COMPARATOR}" in found.reasons[0]

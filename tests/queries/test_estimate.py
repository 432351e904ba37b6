import pytest

import confoundry
from confoundry.errors import QuestionError
from tests.workspaces import omop, source

OMOP = source("omop", "cdm")
CONCEPTS = [
    (1, "drug", "Drug", "X", "Ingredient", 1),
    (2, "other", "Drug", "X", "Ingredient", 2),
    (3, "bleed", "Condition", "X", "x", 3),
    (4, "severe bleed", "Condition", "X", "x", 4),
    (5, "old ulcer", "Condition", "X", "x", 5),
    (6, "later erosion", "Condition", "X", "x", 6),
]


def test_the_demo_corrects_a_confounded_estimate(simulation):
    demo = confoundry.open(simulation[0])
    result = demo.estimate("celecoxib", "gi bleed")
    assert result.comparator == "Naproxen"
    assert result.lower < simulation[1] < result.upper < 1 < result.crude_risk_ratio
    assert result.confounders[:3] == [
        "Peptic ulcer",
        "Rheumatoid arthritis",
        "Chronic kidney disease",
    ]
    assert "Warfarin" in result.covariates
    assert not {"Celecoxib", "Naproxen", "Gastric erosion", "Anemia"} & set(result.covariates)
    assert (result.verdict, result.reasons) == ("pass", [])
    assert result.calibrated_lower < simulation[1] < result.calibrated_upper
    assert result == demo.estimate("celecoxib", "gi bleed")


def test_non_users_give_no_immortal_time(simulation):
    result = confoundry.open(simulation[0]).estimate("celecoxib", "gi bleed", comparator="none")
    assert result.comparator == "none"
    assert result.lower < simulation[1] < result.upper


def cdm(people):
    """Each person is (drug starts, diagnoses, end of observation). Observation starts in 2000."""
    return omop(
        CONCEPTS,
        range(len(people)),
        [(n, "2000-01-01", end) for n, (_, _, end) in enumerate(people)],
        conditions=[(n, *each) for n, (_, found, _) in enumerate(people) for each in found],
        drugs=[(n, *each) for n, (starts, _, _) in enumerate(people) for each in starts],
        concept_ancestor="ancestor_concept_id,descendant_concept_id\n3,4\n",
    )


START, END = "2005-01-01", "2010-01-01"


def test_who_enters_the_cohort_and_what_counts_as_an_event(build):
    people = [
        ([(1, START)], [(3, "2005-01-02")], END),  # event on the first day at risk
        ([(1, START)], [(4, "2006-01-01")], END),  # a descendant, on the last day
        ([(1, START)], [(3, "2006-01-02")], END),  # a day too late
        ([(1, START)], [(3, "2005-06-01")], "2005-03-01"),  # after observation ended
        ([(1, START), (2, "2005-02-01")], [], END),  # a switcher stays in the first group
        ([(1, "2000-12-31")], [], END),  # exactly a year observed
        ([(1, "2000-12-30"), (1, START)], [], END),  # out: not a new user
        ([(1, START)], [(3, START)], END),  # out: had the outcome at time zero
        ([(1, START)], [(4, "1990-01-01")], END),  # out: had it long ago
        ([(1, START), (2, START)], [], END),  # out: began both
        ([(2, START)], [(3, "2005-05-01")], END),
        ([(2, START)], [], END),
    ]
    result = build(cdm(people), p=OMOP).estimate("drug", "bleed", comparator="other")
    assert (result.n_exposed, result.events_exposed) == (6, 2)
    assert (result.n_comparator, result.events_comparator) == (2, 1)
    assert result.crude_risk_ratio == pytest.approx((1 - 5 / 6 * 3 / 4) / (1 / 2))


def test_covariates_come_from_all_earlier_history_and_nothing_later(build):
    people = [
        (
            [(drug, START)],
            [(5, "1980-01-01")] * (n < 10 * drug)
            + [(6, "2005-01-02")] * (drug == 1)
            + [(3, "2005-06-01")] * (n % 4 == 0),
            END,
        )
        for drug in (1, 2)
        for n in range(40)
    ]
    claims = "".join(f"drug,TREATS,{c},2\n{c},CAUSES,bleed,2\n" for c in ("old ulcer", "frailty"))
    files = cdm(people) | {"t.csv": "subject,predicate,object,count\n" + claims}
    result = build(files, p=OMOP, t=source("triples", "t.csv")).estimate(
        "drug", "bleed", comparator="other"
    )
    assert (result.covariates, result.unmeasured_confounders) == (["old ulcer"], ["frailty"])
    assert result.diagnostics["max_standardised_difference"] < 1e-4


def test_what_cannot_be_estimated_is_refused_with_a_reason(build):
    people = [
        ([(drug, START)], [(5, "2001-01-01")] * (drug == 1) + [(3, "2005-06-01")] * (n < 9), END)
        for drug in (1, 2)
        for n in range(200)
    ]
    files = cdm(people) | {"t.csv": "subject,predicate,object\nunseen,TREATS,bleed\n"}
    kg = build(files, p=OMOP, t=source("triples", "t.csv"))
    for drug, options, reason in [
        ("drug", {}, "do not overlap: they differ most in old ulcer"),
        ("drug", {"risk_days": 30}, "no events in the exposed group"),
        ("drug", {"risk_days": 9000}, "followed for 9000 days"),
        ("unseen", {}, "No patient record is linked to unseen"),
    ]:
        result = kg.estimate(drug, "bleed", comparator="other", **options)
        assert (result.verdict, result.risk_ratio) == ("refused", None)
        assert reason in result.reasons[0]
    assert kg.estimate("unseen", "bleed").verdict == "refused"
    with pytest.raises(QuestionError, match="the drug itself"):
        kg.estimate("drug", "bleed", comparator="DRUG")


def test_two_hospitals_patients_are_different_people(build):
    people = [([(drug, START)], [(3, "2005-06-01")], END) for drug in (1, 2)]
    kg = build(cdm(people), **{name: OMOP | {"population": name} for name in "ab"})
    result = kg.estimate("drug", "bleed", comparator="other")
    assert (result.n_exposed, result.n_comparator) == (2, 2)


def test_washout_risk_start_and_look_back(build):
    people = [
        (
            [(drug, START)],
            [(5, "2001-01-01")] * (n < 20)
            + [(5, "2004-12-01")] * (n < 5 * drug)
            + [(3, date)] * (n % 4 == 0),
            END,
        )
        for drug in (1, 2)
        for n, date in enumerate(["2005-01-05"] * 8 + ["2005-06-01"] * 32)
    ]
    kg = build(cdm([*people, ([(1, "2000-03-01")], [], END)]), p=OMOP)

    def ask(**options):
        return kg.estimate("drug", "bleed", comparator="other", **options)

    assert (ask().n_exposed, ask(washout_days=60).n_exposed) == (40, 41)
    assert (ask().events_exposed, ask(risk_start=5).events_exposed) == (10, 8)
    assert ask(risk_start=5).n_exposed == 38
    assert ask().balance.set_index("covariate")["before"]["old ulcer"] == 0
    # A later record of an old condition counts.
    assert ask(lookback_days=60).balance.set_index("covariate")["before"]["old ulcer"] < -0.3


def test_a_ruling_reaches_the_comparator_and_the_covariates(build):
    people = [
        ([(drug, START)], [(5, "2001-01-01")] * (n < 9) + [(3, "2005-06-01")] * (n % 4 == 0), END)
        for drug in (1, 2)
        for n in range(40)
    ]
    claims = "drug,TREATS,pain,2\nother,TREATS,pain,2\nold ulcer,CAUSES,bleed,2\n"
    files = cdm(people) | {"t.csv": "subject,predicate,object,count\n" + claims}
    kg = build(files, p=OMOP, t=source("triples", "t.csv"))
    before = kg.estimate("drug", "bleed")
    rulings = "other,TREATS,pain,reject,x\nold ulcer,CAUSES,bleed,reject,x"
    (kg.folder / "rulings.csv").write_text("subject,predicate,object,ruling,reason\n" + rulings)
    assert (before.comparator, before.graph_covariates) == ("other", ["old ulcer"])
    assert kg.estimate("drug", "bleed").comparator == "none"
    assert kg.estimate("drug", "bleed", comparator="other").graph_covariates == []


def test_cross_sectional_counts_notes_or_patients_and_needs_ten_co_mentions(build):
    texts = ["aspirin, ulcer, bleeding"] * 10 + ["aspirin, gout, bleeding"] * 9 + ["aspirin"] * 21
    texts += (
        ["ulcer, bleeding"] * 5 + ["ulcer. No bleeding"] * 15 + ["bleeding"] * 5 + ["gout"] * 15
    )
    claims = "".join(f"aspirin,TREATS,{c},2\n{c},CAUSES,bleeding,2\n" for c in ("ulcer", "gout"))
    files = {
        "n.csv": "patient,date,text\n"
        + "".join(f'{n // 2},{START},"{t}"\n' for n, t in enumerate(texts)),
        "t.csv": "subject,predicate,object,count\n" + claims,
        "v.csv": "id,name\n1,aspirin\n2,ulcer\n3,gout\n4,bleeding\n",
    }
    kg = build(
        files, n=source("notes", "n.csv"), t=source("triples", "t.csv"), v=source("terms", "v.csv")
    )
    found = kg.estimate("aspirin", "bleeding", design="cross-sectional")
    assert (found.events_exposed, found.n_exposed, found.events_comparator) == (19, 40, 10)
    assert (found.covariates, found.penalised) == (["ulcer"], False)
    assert found.ror == pytest.approx(19 / 21 / (10 / 30))
    assert found.delta == pytest.approx(30 / 80 * (1 - 5 / 20) + 50 / 80 * (9 / 30 - 5 / 20))
    assert (
        kg.estimate("aspirin", "bleeding", design="cross-sectional", per="patient").n_exposed == 20
    )
    separated = kg.estimate("ulcer", "gout", design="cross-sectional")
    assert (separated.verdict, separated.penalised) == ("refused", True)
    assert "Firth" in separated.reasons[-1]


def test_what_would_hide_a_harm_or_a_confounder_is_a_reason_for_caution(build):
    people = [
        (
            [(drug, START)],
            [(5, "2001-01-01")] * (n % 3 == 0)
            + [(3, START if n < 30 * (drug == 1) else "2005-06-01")] * (n < 60),
            END,
        )
        for drug in (1, 2)
        for n in range(200)
    ]
    claims = "subject,predicate,object\ndrug,TREATS,old ulcer\nold ulcer,CAUSES,bleed\n"
    kg = build(cdm(people) | {"t.csv": claims}, p=OMOP, t=source("triples", "t.csv"))
    for options in ({"lookback_days": 30}, {"exclude": "old ulcer"}):
        found = kg.estimate("drug", "bleed", comparator="other", **options)
        assert "confounders out of the model: old ulcer" in found.reasons[-2]
        assert "on the day that treatment started" in found.reasons[-1]
        assert (found.unmeasured_confounders, list(found.attrition["exposed"])[-2:]) == (
            [],
            [200, 170],
        )
    with pytest.raises(QuestionError, match="is a disorder"):
        kg.estimate("drug", "bleed", comparator="old ulcer")
    (kg.folder / "pairs.csv").write_text("drug,outcome,Comparator drug\ndrug,bleed,none\n")
    with pytest.raises(confoundry.ConfoundryError, match="Rename it 'comparator'"):
        kg.estimate(pairs=kg.folder / "pairs.csv")

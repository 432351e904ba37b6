from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest

from confoundry.analysis.evaluation.metrics import auroc
from confoundry.analysis.signals.bradford_hill import FEATURES, classify
from confoundry.errors import QuestionError
from confoundry.queries import release
from confoundry.queries.signals import bradford_hill, non_adverse
from tests.signals.sources import FAERS, Report, faers
from tests.workspaces import source, write

RASH, COUGH, HISTORY = "M12..", "171..", "12C2."
# Sex, age and records, as (day, what, dose). Day 0 is more than a year into observation.
PATIENTS = [
    # Six start aspirin. The first three have a rash within a month, and the first again later.
    ("M", 60, [(0, "aspirin", 300), (5, RASH), (200, "aspirin", 1), (210, RASH)]),
    ("M", 70, [(0, "aspirin", 300), (30, RASH), (200, "aspirin", 1), (190, RASH), (205, RASH)]),
    ("F", 80, [(-100, "naproxen", 5), (0, "aspirin", 150), (1, RASH), (2, RASH)]),
    ("M", 30, [(0, "aspirin", 50), (-30, RASH), (31, RASH), (28, "aspirin", 1)]),
    ("F", 30, [(0, "aspirin", 50), (0, RASH), (-9, RASH), (100, "aspirin", 1)]),
    ("F", 30, [(0, "aspirin", 50), (-31, RASH)]),
    # Four start insulin. One has a rash. Three have a cough after, but all four had one before.
    ("F", 50, [(0, "insulin", 5), (-3, COUGH), (9, RASH)]),
    *[("F", 50, [(0, "insulin", 5), (-3, COUGH), (3, COUGH)])] * 3,
    # In their first year of observation, and so no new user then or later.
    ("M", 50, [(-900, "aspirin", 5), (-895, RASH), (0, "aspirin", 5), (5, RASH)]),
]


def worked_example(folder, copies):
    rows = ["patient,date,system,code,name,domain,dose,sex,birth_year"]
    for patient, (sex, age, records) in enumerate(PATIENTS * copies):
        for day, what, *dose in [(-1000, HISTORY), *records, (900, HISTORY)]:
            concept = f",,{what},drug,{dose[0]}" if dose else f"READ,{what},{what} term,condition,"
            rows.append(
                f"p{patient},{date(2020, 6, 1) + timedelta(day)},{concept},{sex},{2020 - age}"
            )
    # The risk difference is above 0 in two years, below in one, and there is none in the fourth.
    years = {
        2020: ("aspirin", "insulin"),
        2021: ("aspirin", "insulin"),
        2022: ("insulin", "aspirin"),
    }
    reports = [Report(["aspirin"], ["Cough"], day="20230101")]
    for year, (one, other) in years.items():
        reports += [Report([one], [f"{RASH} term"], day=f"{year}0101")]
        reports += [Report([other], ["Cough"], day=f"{year}0101")]
    files = {
        "events.csv": "\n".join(rows),
        "uses.csv": "drug,condition\naspirin,Pain\nnaproxen,Pain\ninsulin,Diabetes",
        **faers(reports),
    }
    kg = write(
        folder,
        files,
        events=source("events", "events.csv"),
        uses=source("drug-knowledge", "uses.csv", relation="indication"),
        faers=FAERS,
    )
    kg.refresh()
    return kg


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    """Five of each patient, so that nothing is withheld."""
    return worked_example(tmp_path_factory.mktemp("hill"), 5)


@pytest.fixture(scope="module")
def rash(example):
    return example.bradford_hill("aspirin").iloc[0]


def test_candidates_follow_the_drug_more_often_than_they_precede_it(example):
    found = example.bradford_hill()
    assert found[["drug", "outcome", "users", "after", "before"]].to_numpy().tolist() == [
        ["aspirin", f"{RASH} term", 30, 15, 10],
        ["insulin", f"{RASH} term", 20, 5, 0],
    ]
    assert found["score"].isna().all()


@pytest.mark.parametrize(
    ("feature", "expected"),
    [
        # 3 of 6 on aspirin, against 1 of the 5 who start insulin or naproxen.
        ("x1", 3 / 6 - 1 / 5),
        ("x2", (3 / 6) / (1 / 5)),
        ("x3", (3 / 3) / (1 / 4)),
        # The third patient had naproxen, of the same family, in the year before.
        ("x4", 2 / 5 - 1 / 5),
        ("x5", 3 / 2),
        ("x6", ((60 + 70 + 80) / 3) / ((60 + 70 + 80 + 30 + 30 + 30) / 6)),
        ("x7", (2 / 1) / (3 / 3)),
        ("x8", 3),
        ("x9", ((300 + 300 + 150) / 3) / ((300 + 300 + 150 + 50 + 50 + 50) / 6)),
        # The first, second and fifth have a distinct repeat. The second had the rash before theirs.
        ("x10", 1 / 3),
        ("x11", 2),
    ],
)
def test_each_feature_is_as_worked_out_by_hand(rash, feature, expected):
    assert rash[feature] == pytest.approx(expected)


def test_a_file_of_families_replaces_shared_indications(example, tmp_path):
    (path := tmp_path / "families.csv").write_text("Drug;Family\nAspirin;A\n\nNAPROXEN;B\nnone;B")
    row = example.bradford_hill("aspirin", families=path).iloc[0]
    assert row["x4"] == pytest.approx(3 / 6 - 1 / 5)


def test_whatever_rests_on_a_few_patients_is_withheld(tmp_path):
    found = worked_example(tmp_path, 2).bradford_hill()
    assert found[["drug", "users", "after"]].to_numpy().tolist() == [["aspirin", 12, 6]]
    row = found.iloc[0]
    assert pd.isna(row["before"])
    assert list(row[FEATURES].dropna().index) == ["x6", "x8", "x9", "x11"]


def test_missing_features_are_named_and_depth_stands_in_for_the_read_level(build, caplog):
    records = [("2010-01-01", "ICD9,V17.3,"), ("2012-01-01", ",,aspirin 5 mg")]
    records += [("2012-01-09", code) for code in ("ICD9,578.9,", "ICD9,162.9,", ",,Breast cancer")]
    rows = [f"p{n},{day},{what}" for n in range(5) for day, what in records]
    files = {"e.csv": "\n".join(["patient,date,system,code,name", *rows])}
    kg = build(files, events=source("events", "e.csv"))
    found = kg.bradford_hill().set_index("outcome_id")
    assert found.loc["ICD9CM:578.9", "x8"] == 2
    assert found["label"].dropna().to_dict() == {"ICD9CM:162.9": 0, "NAME:breast_cancer": 0}
    for feature in ("x4", "x6", "x7", "x10", "x11"):
        assert found[feature].isna().all()
        assert f"{feature} is missing" in caplog.text
    with pytest.raises(QuestionError, match="needs 20 of each"):
        kg.bradford_hill(show="performance")


def test_read_codes_for_family_history_are_never_adverse(example):
    with example._context() as context:
        found = pd.DataFrame({"outcome": sorted(non_adverse.outcomes(context))})
        ids = set(release.named(context, found.assign(drug=1))["outcome_id"])
    assert f"READ:{HISTORY}00" in ids
    assert all(each.startswith("READ:12") for each in ids)


def test_drug_knowledge_labels_the_adverse_pairs(clinic):
    kg, truth = clinic
    with kg._context() as context:
        found = bradford_hill.candidates(context, None)
        labelled = found[bradford_hill.labels(context, found, None) == 1]
        named = release.named(context, labelled)
    assert len(named) > 100
    assert set(named.merge(truth, how="left")["label"]) == {"boxed", "weaker", "later"}


@pytest.fixture(scope="module")
def labels(clinic, tmp_path_factory):
    """The truth for half of the drugs."""
    kg, truth = clinic
    found = kg.bradford_hill()[["drug", "outcome"]].merge(truth, how="left")
    found["label"] = found["label"].notna()
    path = tmp_path_factory.mktemp("labels") / "labels.csv"
    found[found["drug"].str.contains("[02468]$")].to_csv(path, index=False)
    return path, found


def test_the_classifier_finds_the_effects_of_drugs_with_no_labels(clinic, labels):
    found = clinic[0].bradford_hill(labels=labels[0])
    unlabelled = found[found["label"].isna()].drop(columns="label").merge(labels[1])
    assert auroc(unlabelled["label"].to_numpy(), unlabelled["score"].to_numpy()) > 0.95


def test_consistency_is_compared_on_both_splits(clinic, labels):
    found = clinic[0].bradford_hill(labels=labels[0], show="performance")
    assert found["split"].tolist() == ["random 20%"] * 3 + ["by drug"] * 3
    assert (found["auroc"] > 0.8).all()


def test_consistency_improves_on_weak_features_where_it_is_informative():
    random, labels = np.random.default_rng(0), pd.Series(np.arange(300) % 2, dtype=float)
    features = pd.DataFrame(random.normal(size=(300, 11)), columns=FEATURES)
    features[["x1", "x11"]] += np.outer(labels, [1.5, 2])
    found = classify(features, labels, np.arange(300) // 10, seed=0).performance
    both, without, alone = found[3:].itertuples()
    assert (without.classifier, alone.classifier) == ("without consistency", "consistency alone")
    assert both.auroc > alone.auroc > without.auroc > 0.75
    assert 0.2 >= both.partial_auc > without.partial_auc
    assert without.delong_p < 0.05

import json

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st

from confoundry.analysis.signals import discovery
from confoundry.analysis.signals.similarity import (
    EFFECTS,
    PATIENTS,
    USAGES,
    Knowledge,
    Likeness,
    Mentions,
)
from confoundry.errors import QuestionError
from confoundry.queries.signals.discover import Discovery, Training
from tests.signals.sources import FAERS, Report, faers
from tests.workspaces import command, source


def pooled(own, others):
    """By the definitions, from sets."""
    cosines = [len(own & o) / max(len(own) * len(o), 1) ** 0.5 for o in others] or [0]
    jaccards = [len(own & o) / max(len(own | o), 1) for o in others] or [0]
    return [max(cosines), np.mean(cosines), max(jaccards), np.mean(jaccards)]


@given(st.integers(0, 999))
def test_similarities_follow_their_definitions_without_the_pair_itself(seed):
    known, uses = np.random.default_rng(seed).random((2, 5, 6)) < 0.4
    knowledge = Knowledge(sp.csr_array(known), profiles={"uses": Likeness(sp.csr_array(uses))})
    found = knowledge.features(*np.indices(known.shape).reshape(2, -1))
    for pair, (drug, disorder) in enumerate(np.ndindex(known.shape)):
        blind = known.copy()
        blind[drug, disorder] = False
        effects, causes, treats = (
            [set(np.flatnonzero(r)) for r in m] for m in (blind, blind.T, uses)
        )
        assert found[EFFECTS][pair] == pytest.approx(
            pooled(effects[drug], [effects[other] for other in causes[disorder]])
            + pooled(causes[disorder], [causes[other] for other in effects[drug]])
        )
        expected = pooled(treats[drug], [treats[other] for other in causes[disorder]])
        assert found[USAGES][pair] == pytest.approx(expected)


def test_the_patient_features_are_as_worked_out_by_hand():
    counts = Mentions(100, np.array([20]), np.array([40]), *np.array([[[10]], [[7]], [[2]]]))
    chi_square = 100 * (10 * 50 - 10 * 30) ** 2 / (20 * 80 * 40 * 60)
    expected = [20, 40, 10, 0.7, 0.2, chi_square, 10 * 50 / (10 * 30), 10 / 40, 10 / 20]
    assert counts.features(np.array([0]), np.array([0]))[0] == pytest.approx(expected)


def test_there_are_29_features_and_patients_are_counted_once_by_their_first_record(clinic):
    with clinic[0]._context() as context:
        found = Discovery(context, Training())
        features = found.knowledge.features(np.array([0]), np.array([0]))
        assert [columns.shape[1] for columns in features.values()] == [9, 8, 12]
        counts, drug, disorder = found.knowledge.mentions, *found.taught.iloc[0, :2]
        expected = context.db.sql(
            f"""SELECT count(*), count_if(d.date < o.date), count_if(o.date < d.date)
                FROM first_events d JOIN first_events o USING (person)
                WHERE d.concept = {drug} AND o.concept = {disorder}"""
        ).fetchall()[0]
    place = list(found.grid.drugs).index(drug), list(found.grid.disorders).index(disorder)
    assert (counts.joint[place], counts.drug_first[place], counts.disorder_first[place]) == expected


def test_negatives_have_the_positives_frequencies():
    random = np.random.default_rng(0)
    joint = random.geometric(0.02, (200, 200))
    known = random.random(joint.shape) < joint / 3_000
    mentions = Mentions(0, joint[0], joint[0], joint, joint, joint)
    drug, disorder, label = discovery.examples(Knowledge(sp.csr_array(known), mentions), 0)
    assert (label == known[drug, disorder]).all()
    assert (~label).sum() / label.sum() == pytest.approx(2.3, rel=0.02)
    positives, negatives = (np.median(joint[drug, disorder][rows]) for rows in (label, ~label))
    assert negatives == pytest.approx(positives, rel=0.05)
    assert positives > 2 * np.median(joint)


def test_effects_drawn_at_random_cannot_be_predicted():
    knowledge = Knowledge(sp.csr_array(np.random.default_rng(0).random((60, 60)) < 0.15))
    trained = discovery.Classifiers(knowledge, discovery.examples(knowledge, 0), 0)
    assert (trained.performance([("forest", (EFFECTS,))])["auroc"] < 0.57).all()


def test_the_new_pairs_are_the_effects_that_were_held_back(clinic):
    kg, truth = clinic
    found = kg.discover(evidence_rank=1, known_until=2015)
    judged = found.merge(truth, how="left")
    assert judged["label"].notna().mean() > 0.9
    assert judged["label"].notna().sum() > 0.4 * (truth["label"] != "boxed").sum()
    assert set(judged["label"].dropna()) == {"weaker", "later", "unknown"}
    assert judged["knowledge"].equals(judged["label"].replace("unknown", None))
    assert found["score"].is_monotonic_decreasing
    assert (found[["score", "faers_cases", "medline_citations"]].min() >= [0.7, 2, 2]).all()
    together = kg.cooccurrence(found["drug"][0], found["outcome"][0]).iloc[0]
    assert found["patients"][0] == together["joint_count"]
    assert found["share_drug_first"][0] == together["share_first_earlier"]
    assert found.attrs["lacked"] == []
    printed = command(
        *("discover", "--evidence-rank", 1, "--known-until", 2015, "--format", "json"),
        cwd=kg.folder,
    )
    assert [row["score"] for row in json.loads(printed.stdout)] == found["score"].tolist()


def test_each_step_is_validated_against_weaker_and_later_knowledge(clinic):
    kg, truth = clinic
    found = kg.discover(show="validation", evidence_rank=1, known_until=2015).set_index("step")
    held = truth["label"].value_counts()[["weaker", "later"]].tolist()
    assert found.loc["every new pair", ["weaker", "later"]].tolist() == held
    assert found["ppv"]["all together"] > found["ppv"]["FAERS"] > 5 * found["ppv"]["every new pair"]
    assert found["pairs"]["all together"] == len(kg.discover(evidence_rank=1, known_until=2015))
    with pytest.raises(QuestionError, match="none is left to validate with"):
        kg.discover(show="validation", evidence_rank=3)


def test_three_classifiers_and_the_ablations_are_compared_on_both_splits(clinic):
    found = clinic[0].discover(show="performance").set_index(["split", "classifier", "features"])
    everything = f"{PATIENTS} + {EFFECTS} + {USAGES}"
    assert len(found) == 2 * (3 + 5)
    random = found["auroc"]["random 30%"]
    assert (random[:, everything] > 0.85).all()
    # A drug whose effects are all held out has none to be compared by.
    assert found["auroc"]["by drug", "forest", EFFECTS] < 0.6 < random["forest", EFFECTS]


def test_with_labels_alone_it_says_what_it_lacked(clinic, build, caplog):
    kg = build({}, labels=source("drug-knowledge", clinic[0].folder / "labels.csv"))
    found = kg.discover(evidence_rank=1, classifier="logistic", threshold=0.5)
    assert {"FAERS", "MEDLINE's indexing"} < set(found.attrs["lacked"])
    assert "Working without: patients" in caplog.text
    assert found["faers_cases"].isna().all()
    assert found.merge(clinic[1], how="left")["label"].notna().mean() > 0.4


def test_with_nothing_to_learn_from_reports_rank_the_pairs(build):
    pairs = [("aspirin", "Rash"), ("insulin", "Diabetes"), ("lithium", "Tremor")]
    reports = [
        Report([drug], [outcome]) for drug, outcome in pairs * 20 + [("aspirin", "Tremor")] * 3
    ]
    labels = "drug,condition,relation\ninsulin,Diabetes,indication\nlithium,Tremor,adverse_effect"
    kg = build(faers(reports) | {"l.csv": labels}, faers=FAERS, l=source("drug-knowledge", "l.csv"))
    found = kg.discover()
    assert found[["drug", "outcome", "faers_cases"]].to_numpy().tolist() == [
        ["aspirin", "Rash", 20]
    ]
    assert found["score"].isna().all()
    with pytest.raises(QuestionError, match="needs 20 known adverse effects"):
        kg.discover(show="performance")
    with pytest.raises(QuestionError, match="have no dates"):
        kg.discover(known_until=2012)

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as peer

import confoundry
from confoundry.analysis.evaluation import classifiers, metrics
from confoundry.errors import ConfoundryError, SourceError
from tests.workspaces import command, source

RANKINGS = st.lists(st.tuples(st.booleans(), st.integers(0, 6)), min_size=2).filter(
    lambda rows: len({label for label, _ in rows}) == 2
)
CLEAN = "truth,ror,group\n1,2.5,a\n0,1.25,a\n1,0.5,a\n0,0.25,a\n1,1200.5,b\n0,3,b\n1,,b\n"


def evaluated(tmp_path, text, **options):
    (path := tmp_path / "scores.csv").write_text(text)
    return confoundry.evaluate(path, **{"label": "truth", "score": "ror"} | options)


@given(RANKINGS)
def test_areas_agree_with_scikit_learn(rows):
    labels, scores = map(np.array, zip(*rows, strict=True))
    assert metrics.auroc(labels, scores) == pytest.approx(peer.roc_auc_score(labels, scores))
    precision = peer.average_precision_score(labels, scores)
    assert metrics.average_precision(labels, scores) == pytest.approx(precision)
    # scikit-learn rescales it as McClish does.
    scaled = (1 + (metrics.partial_auc(labels, scores, 0.75) - 1 / 32) / (1 / 4 - 1 / 32)) / 2
    assert scaled == pytest.approx(peer.roc_auc_score(labels, scores, max_fpr=0.25))


@given(RANKINGS, st.integers(1, 5))
def test_the_order_of_tied_rows_does_not_matter(rows, k):
    labels, scores = map(np.array, zip(*rows, strict=True))
    backwards = metrics.average_precision(labels[::-1], scores[::-1], k)
    assert metrics.average_precision(labels, scores, k) == backwards


def test_delongs_test_and_interval_hold_their_levels():
    random, labels = np.random.default_rng(0), np.arange(150) < 50
    # Two noisy readings of one signal, each with a true AUROC of 0.7602.
    draws = (
        labels + (random.normal(size=(1000, 1, 150)) + random.normal(size=(1000, 2, 150))) / 2**0.5
    )
    p = np.array([metrics.delong(labels, *pair)[1] for pair in draws])
    lower, upper = np.array([metrics.auroc_interval(labels, pair[0]) for pair in draws]).T
    assert (p < 0.05).mean() == pytest.approx(0.05, abs=0.02)
    assert ((lower < 0.7602) & (upper > 0.7602)).mean() == pytest.approx(0.95, abs=0.02)


def test_groups_are_pooled_and_weighted_and_the_unscored_counted(tmp_path):
    found = evaluated(tmp_path, CLEAN, by="group").set_index("group")
    assert found[["n", "unscored"]].to_numpy().tolist() == [[4, 0], [2, 1], [6, 1], [6, 1]]
    expected = {"a": 3 / 4, "b": 1, "pooled": 6 / 9, "weighted": (4 * 3 / 4 + 2) / 6}
    assert found["auroc"].to_dict() == pytest.approx(expected)
    last = evaluated(tmp_path, CLEAN, unscored_last=True).iloc[0]
    assert (last.n, last.unscored, last.auroc) == (7, 1, pytest.approx(6 / 12))


def test_a_backward_score_is_not_turned_around():
    table = pd.DataFrame({"y": [True, True, False, False], "s": [-np.inf, 2, 3, np.inf]})
    assert confoundry.evaluate(table, label="y", score="s")["auroc"].tolist() == [0]


def test_a_group_with_one_label_has_no_weight(tmp_path):
    found = evaluated(tmp_path, CLEAN + "0,9,c\n", by="group").set_index("group")
    assert np.isnan(found["auroc"]["c"])
    assert (found["n"]["weighted"], found["auroc"]["weighted"]) == (6, pytest.approx(5 / 6))


def test_a_file_as_people_save_it_gives_the_same_result(tmp_path):
    saved = (
        "Signal scores\n\nTRUTH;ROR;Group\nYes;2,5;a\nno;1,25;A.\n;;\nTRUE;0,5; a\n0;2,5E-01;a\n"
        "1,0;1.200,5;b\nnegative;3;b\n1E+00;#N/A;B\n"
    )
    expected = evaluated(tmp_path, CLEAN, by="group")
    pd.testing.assert_frame_equal(evaluated(tmp_path, saved, by="group"), expected)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("truth,ror\n1,2\n2,3", {}, "'2' in column 'truth', which is no label"),
        ("truth,ror\n1,2\n0,<0.01", {}, "'<0.01' in column 'ror'"),
        ("truth;ror\n1;1,234\n0;5", {}, "decimals or thousands"),
        ("truth;ror\n1;1,5\n0;2.5", {}, "no number like the rest"),
        ("truth,ror\n1,2\n1,3", {}, "2 positive and 0 negative"),
        ("truth,ror\n", {}, "0 positive and 0 negative"),
        ("truth,rorr\n1,2\n0,3", {}, "Did you mean 'rorr'"),
        ("truth,ror\ngood,2\npoor,3", {"positive": "bad"}, "must have 'bad'"),
        (CLEAN, {"figure": "roc.docx"}, r"\.png"),
        (CLEAN, {"specificity": 80}, "below 1"),
    ],
)
def test_bad_input_names_its_cause(tmp_path, text, options, message):
    with pytest.raises(ConfoundryError, match=message):
        evaluated(tmp_path, text, **options)


def test_the_command_needs_no_workspace(tmp_path):
    (tmp_path / "s.csv").write_text(CLEAN)
    line = ["evaluate", "s.csv", "--label", "truth", "--score", "ror", "--format", "json"]
    printed = command(*line, cwd=tmp_path)
    (row,) = json.loads(printed.stdout)
    assert (row["group"], row["score"], row["n"], row["auroc"]) == (
        "pooled",
        "ror",
        6,
        pytest.approx(2 / 3),
    )
    assert "1 of 7 pairs lack" in printed.stderr


def test_a_combination_cannot_learn_a_drug_from_its_other_pairs():
    drugs = np.repeat(np.arange(60), 5)
    labels, which_drug = drugs % 2 == 0, np.eye(60)[drugs]
    assert metrics.auroc(labels, classifiers.combined(which_drug, labels, drugs, 0)) < 0.6


@pytest.fixture(scope="module")
def reference(clinic, tmp_path_factory):
    """A third of the true effects, the same drugs and outcomes mismatched, and an unknown drug."""
    truth = clinic[1][::3][["drug", "outcome"]]
    false = truth.assign(outcome=np.roll(truth["outcome"], 20)).merge(clinic[1], how="left")
    rows = pd.concat([truth.assign(label=1), false[false["label"].isna()].assign(label=0)])
    path = tmp_path_factory.mktemp("reference") / "reference.csv"
    path.write_text(
        rows.drop_duplicates().to_csv(index=False) + "Nosuchdrug,Simulated disorder 60,0\n"
    )
    return path


def test_every_available_method_is_compared_and_drawn(clinic, reference, tmp_path, caplog):
    figure = tmp_path / "roc.svg"
    found = clinic[0].compare(reference, figure=figure).set_index("score")
    assert found.index[0] == "combined"
    strong = ["faers_ebgm", "faers_adjusted_ror", "faers_aer2vec", "notes_ror", "notes_aer2vec"]
    strong += ["notes_sgns", "notes_earp_directional_max", "notes_earp_proximity", "discover"]
    assert (found["auroc"][[*strong, "label_terms", "medline_citations"]] > 0.8).all()
    assert found["auroc"]["combined"] > 0.97
    assert (found["unscored"] >= 1).all()
    assert "Nosuchdrug" in caplog.text
    assert "Left out: bradford-hill" in caplog.text
    assert all(name in figure.read_text() for name in found.index)


def test_the_published_layout_its_outcomes_and_its_counts_are_read(build, tmp_path):
    kg = build(
        {"l.csv": "drug,condition\nisoniazid,Hepatitis\nisoniazid,Jaundice\naspirin,Itching"},
        labels=source("drug-knowledge", "l.csv", relation="adverse_effect"),
    )
    (path := tmp_path / "omop.csv").write_text(
        "exposureName,outcomeName,groundTruth,a,b,c,d\n"
        "Isoniazid,OMOP Acute Liver Failure 1,1,3,97,47,19853.0\n"
        "Aspirin,OMOP Acute  Liver Failure 1,0,0,,,\n"
    )
    found = kg.compare(path, show="pairs")
    assert found["label_terms"].tolist() == [2, 0]
    assert found["counts_prr"].tolist() == pytest.approx([12.70, np.nan], abs=0.01, nan_ok=True)
    (terms := tmp_path / "terms.csv").write_text("outcome,term\nOMOP Acute Liver Failure 1,Itching")
    assert kg.compare(path, show="pairs", outcomes=terms)["label_terms"].tolist() == [0, 1]
    path.write_text("drug,outcome,label\naspirin,Itching,1\nASPIRIN,itching,0")
    with pytest.raises(SourceError, match="both positive and negative"):
        kg.compare(path)


def test_scores_from_counts_of_notes_are_not_listed(clinic, reference):
    found = clinic[0].compare(reference, show="pairs", methods=["notes", "labels"])
    assert list(found) == ["drug", "outcome", "label", "combined", "label_terms"]


def test_proc_on_asah(data):
    options = {"label": "outcome", "positive": "Poor", "specificity": 0.9}
    wfns, s100b = confoundry.evaluate(
        data / "oracles/aSAH.csv", score=["wfns", "s100b"], **options
    ).itertuples()
    found = wfns.auroc, wfns.partial_auc, -s100b.delong_z, s100b.delong_p
    assert found == pytest.approx((0.823679, 0.033442, 2.208984, 0.027176), abs=1e-6)


def test_malecs_table_recomputed(data):
    found = confoundry.evaluate(
        data / "reference/malec_2021_results.tsv",
        label="casecontrol",
        score=["psi10ate", "psi5medcoef1"],
        by="hoiname",
    )
    weighted = found.query("group == 'weighted'")["auroc"]
    assert weighted.tolist() == pytest.approx([0.5513, 0.3444], abs=5e-5)
    assert sorted(found["map_at_k"][:4]) == pytest.approx([0.2, 0.5653, 0.5883, 0.9627], abs=5e-5)


def test_ror_on_the_openfda_counts(data):
    pairs = pd.read_csv(data / "faers/counts/omop_pairs_openfda.csv").query("a >= 1")
    row = confoundry.evaluate(pairs, label="groundTruth", score="ROR").iloc[0]
    assert (row.n, row.auroc) == (355, pytest.approx(0.7553, abs=5e-5))

import numpy as np
import pytest

from confoundry.analysis.embeddings import descent, mower, skipgram
from confoundry.analysis.evaluation.metrics import auroc
from confoundry.errors import QuestionError
from confoundry.workspace.store import Store

SIZE = 20
IS_DRUG = np.arange(3 * SIZE) < SIZE
SMALL = {"dimensions": 20, "window": 2, "negatives": 5, "epochs": 2, "subsample": 0, "seed": 0}


def batch(rows):
    return rows.ravel(), np.arange(len(rows) + 1) * rows.shape[1]


def planted(first_offset, second_offset):
    """Each note has a drug at 12, and its two outcomes at those offsets. The rest is filler."""
    random = np.random.default_rng(0)
    rows = random.integers(2 * SIZE, 3 * SIZE, (3_000, 25))
    rows[:, 12] = drug = random.integers(SIZE, size=len(rows))
    rows[:, 12 + first_offset] = SIZE + drug
    rows[:, 12 + second_offset] = SIZE + (drug + 1) % SIZE
    return rows


def separation(method, rows, column="score"):
    """How well the first outcomes are told from the second."""
    settings, drug = mower.Settings(dimensions=64, epochs=5), np.arange(SIZE)
    counts = np.bincount(rows.ravel())
    model = mower.train(method, lambda: [batch(rows)], counts, IS_DRUG, settings)
    outcomes = SIZE + np.r_[drug, (drug + 1) % SIZE]
    scores = mower.scores(method, model, settings, np.r_[drug, drug], outcomes)[column]
    return auroc(np.arange(2 * SIZE) < SIZE, scores), scores.reshape(2, -1).mean(axis=1)


def test_sgns_finds_the_nearer_outcome_and_aer2vec_cannot():
    rows = planted(1, 11)
    assert separation("sgns", rows)[0] == 1
    area, means = separation("aer2vec", rows)
    assert 0.25 < area < 0.75
    # Both are found, since both are in the note: by chance they would score 1 in 6.
    assert means.min() > 0.5


@pytest.mark.parametrize("method", ["earp-directional", "earp-proximity"])
def test_earp_finds_which_came_first_and_sgns_cannot(method):
    rows = planted(1, -1)
    assert separation(method, rows, "drug_before")[0] == 1
    assert separation(method, rows, "drug_after")[0] == 0
    assert 0.25 < separation("sgns", rows)[0] < 0.75


def test_only_earp_proximity_tells_next_to_from_near():
    # The farther outcome is there often enough to fall in the window as often as the nearer.
    rows = planted(1, 4)
    rows[:, 17] = rows[:, 15] = rows[:, 16]
    assert separation("earp-proximity", rows, "drug_before")[0] == 1
    assert separation("earp-directional", rows, "drug_before")[0] < 0.75


def test_scores_converge_on_what_the_objective_implies():
    """At its optimum, input times output is log(P(drug | outcome) / (k * noise(drug)))."""
    joint = np.array([[8_000, 1_000, 1_000], [2_000, 6_000, 500]])
    outcome, drug = np.divmod(np.repeat(np.arange(6), joint.ravel()), 3)
    rows = np.random.default_rng(0).permutation(np.column_stack([3 + outcome, drug]))
    options = SMALL | {"window": None, "predicted": np.arange(5) < 3, "epochs": 10}
    model = skipgram.train(lambda: [batch(rows)], np.bincount(rows.ravel()), **options)
    noise = joint.sum(axis=0) ** 0.75
    odds = joint / joint.sum(axis=1, keepdims=True) / (5 * noise / noise.sum())
    found = model.probability(*np.broadcast_arrays([[3], [4]], [0, 1, 2]))
    assert found == pytest.approx(odds / (1 + odds), abs=0.015)


def test_a_seed_gives_the_same_bits_and_unseen_tokens_do_no_harm():
    rows = planted(1, 2)
    counts = np.bincount(rows.ravel(), minlength=70)
    first, again, other = (
        skipgram.train(lambda: [batch(rows)], counts, **SMALL | {"subsample": 0.01, "seed": seed})
        for seed in (1, 1, 2)
    )
    assert first.inputs.tobytes() == again.inputs.tobytes() != other.inputs.tobytes()
    assert first.outputs.tobytes() == again.outputs.tobytes()
    assert first.outputs[:60].all()
    assert not first.outputs[60:].any()


@pytest.mark.parametrize(("tokens", "starts"), [([0, 3], [0, 2]), ([0, 1], [0, 3]), ([-1], [0, 1])])
def test_a_batch_that_would_reach_outside_the_arrays_is_refused(tokens, starts):
    with pytest.raises(ValueError, match="must"):
        skipgram.train(lambda: [(tokens, starts)], [1, 1, 1], **SMALL)


def test_the_alias_table_keeps_each_tokens_share():
    weights = np.r_[np.random.default_rng(0).pareto(1, 50), 0]
    keep, alias = descent.alias_table(weights)
    shares = (keep + np.bincount(alias, 1 - keep, len(keep))) / len(keep)
    assert shares == pytest.approx(weights / weights.sum(), abs=1e-6)


def test_proximity_permutations_drift_apart_with_distance():
    orders = mower.permutations("earp-proximity", mower.Settings())
    assert (np.sort(orders) == np.arange(200)).all()
    alike = (orders == orders[6]).mean(axis=1)
    assert alike[4] == 0
    assert alike[7] > alike[8] > alike[10] > 0


@pytest.mark.parametrize(
    ("method", "source"), [("aer2vec", "faers"), *((name, "notes") for name in mower.METHODS)]
)
def test_each_method_ranks_a_drugs_effects_first_on_a_workspace(clinic, method, source):
    kg, truth = clinic
    # The commonest drugs are in so many notes that sharing one says little.
    drug = "Simulated drug 30"
    found = kg.embeddings(drug, method=method, source=source)
    is_effect = found["outcome"].isin(truth.query("drug == @drug")["outcome"])
    assert auroc(is_effect.to_numpy(), found["score"].to_numpy()) > 0.9
    assert ("score_max" in found) == method.startswith("earp")
    pair = kg.embeddings(drug, found["outcome"][0], method=method, source=source)
    assert pair["score"].tolist() == pytest.approx([found["score"][0]])
    assert list(Store.of(kg.folder).current().folder.glob(f"derived/{method}-*/model.npz"))


def test_a_model_is_trained_once(clinic, monkeypatch):
    kg, truth = clinic
    first = kg.embeddings(truth["drug"][0])
    monkeypatch.delattr(mower, "train")
    assert kg.embeddings(truth["drug"][0]).equals(first)


@pytest.mark.parametrize(
    ("question", "message"),
    [
        ({"method": "sgns", "source": "faers"}, "in order"),
        ({"method": "earp"}, "Did you mean|Choose from"),
        ({"dimensions": 4}, "from 32"),
        ({"outcome": "Simulated drug 1"}, "drug comes first"),
    ],
)
def test_what_cannot_be_trained_or_scored_says_why(clinic, question, message):
    with pytest.raises(QuestionError, match=message):
        clinic[0].embeddings("Simulated drug 0", **question)


@pytest.mark.parametrize("outcomes", [2_000, 20_000])
def test_a_vocabulary_that_outgrows_the_cache_has_the_same_optimum(outcomes):
    # Each outcome is seen with one of ten drugs, and drawn as its negative 5/10 as often.
    outcome = np.random.default_rng(0).permutation(np.repeat(np.arange(outcomes), 60))
    rows = np.c_[outcome % 10, 10 + outcome]
    is_outcome = np.arange(10 + outcomes) >= 10
    model = skipgram.train(
        lambda: [batch(rows)], np.bincount(rows.ravel()), **SMALL, predicted=is_outcome
    )
    each = np.arange(outcomes)
    assert model.probability(each % 10, 10 + each).mean() == pytest.approx(2 / 3, abs=0.03)
    assert model.probability((each + 1) % 10, 10 + each).mean() < 0.03

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from confoundry.analysis.embeddings import psi


def test_elemental_vectors_are_repeatable_balanced_and_nearly_orthogonal():
    vectors = [psi.elemental(f"C{n}") for n in range(200)]
    assert vectors[0] == psi.elemental("C0") != psi.elemental("C0", seed=1)
    assert vectors[0].words.nbytes * 8 == 32_000
    assert np.bitwise_count(vectors[0].words).sum() == pytest.approx(16_000, abs=400)
    scores = [vectors[0].similarity(each) for each in vectors[1:]]
    assert np.std(scores) == pytest.approx(32_000**-0.5, rel=0.15)
    seeds = psi.seeds([f"C{n}" for n in range(1, 200)])
    assert psi.similarities(vectors[0], seeds).tolist() == scores


def test_binding_is_its_own_inverse_and_hides_its_parts():
    a, b = psi.elemental("a"), psi.elemental("b")
    assert a * b * b == a
    assert abs((a * b).similarity(a)) < 0.03
    assert (a + b).similarity(a) == pytest.approx(0.5, abs=0.03)
    assert a + b == b + a
    assert psi.bundle([a, b], [2, 1]) == a


@given(st.lists(st.tuples(st.integers(0, 2), st.sampled_from([1, 2, 7])), min_size=1, max_size=9))
def test_the_fast_bundle_is_the_weighted_majority(claims):
    claims = claims * 70
    concepts = [f"C{n}" for n in range(len(claims))]
    predicates, weights = [f"P{p}" for p, _ in claims], [weight for _, weight in claims]
    bound = [psi.elemental(c) * psi.elemental(p) for c, p in zip(concepts, predicates, strict=True)]
    fast = psi.semantic(psi.seeds(concepts), psi.seeds(predicates), weights)
    assert fast == psi.bundle(bound, weights)

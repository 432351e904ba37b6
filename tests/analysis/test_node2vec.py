import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp

from confoundry.analysis.embeddings import node2vec


@pytest.mark.parametrize(("p", "q"), [(1, 1), (0.25, 4), (3, 0.5), (2, 2)])
def test_steps_follow_the_weights_and_the_bias(p, q):
    # From 0 to 1, and then back to 0, to 2 (which 0 leads to) or to 3 (which leads to 0).
    weights = {(0, 1): 1e6, (0, 2): 1, (1, 0): 1, (1, 2): 2, (1, 3): 3, (3, 0): 1}
    graph = sp.csr_array((list(weights.values()), np.array(list(weights)).T), shape=(4, 4))
    nodes, starts = node2vec.Walker(graph, p=p, q=q, length=3).walk(np.zeros(60_000, int), seed=1)
    expected = np.array([1 / p, 0, 2, 3 / q])
    seen = np.bincount(nodes[starts[1:] - 1], minlength=4) / 60_000
    assert seen == pytest.approx(expected / expected.sum(), abs=0.01)


@pytest.mark.parametrize("length", [20, 80])
def test_communities_come_apart_and_a_seed_repeats(length):
    graph = nx.to_scipy_sparse_array(nx.planted_partition_graph(4, 50, 0.3, 0.01, seed=1))
    vectors, again, other = (
        node2vec.embed(graph, dimensions=32, length=length, seed=seed) for seed in (1, 1, 2)
    )
    assert np.array_equal(vectors, again)
    assert not np.array_equal(vectors, other)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    nearest = (vectors @ vectors.T - 2 * np.eye(200)).argmax(axis=1)
    assert np.mean(nearest // 50 == np.arange(200) // 50) > 0.97

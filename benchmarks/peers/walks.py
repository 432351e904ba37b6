"""One library's node2vec: walks and training, after a warm-up that compiles it.

python walks.py LIBRARY EDGES.npy VECTORS.npy
"""

import json
import os
import resource
import sys
import tempfile
import time

import numpy as np

P, Q, DIMENSIONS, WALKS, LENGTH, WINDOW, CORES = 0.5, 2.0, 128, 10, 80, 10, os.cpu_count()


def confoundry(edges, size):
    import scipy.sparse as sp

    from confoundry.analysis.embeddings.node2vec import embed

    graph = sp.csr_array((edges[:, 2], edges[:, :2].T), shape=(size, size))
    return lambda: embed(graph, p=P, q=Q)


def pecanpy(edges, size):
    from pecanpy.pecanpy import SparseOTF

    graph = SparseOTF(p=P, q=Q, workers=CORES)
    with tempfile.NamedTemporaryFile() as file:
        np.savetxt(file.name, edges, fmt="%d", delimiter="\t")
        graph.read_edg(file.name, weighted=True, directed=True)

    def train():
        vectors = np.zeros((size, DIMENSIONS))
        vectors[list(map(int, graph.nodes))] = graph.embed(DIMENSIONS, WALKS, LENGTH, WINDOW)
        return vectors

    return train


def fastnode2vec(edges, size):
    from fastnode2vec import Graph, Node2Vec

    graph = Graph([(str(a), str(b), w) for a, b, w in edges.tolist()], directed=True, weighted=True)

    def train():
        model = Node2Vec(graph, DIMENSIONS, LENGTH, WINDOW, p=P, q=Q, workers=CORES)
        model.train(epochs=WALKS, verbose=False)
        return by_number(model.wv, size)

    return train


def node2vec(edges, size):
    import networkx as nx
    from node2vec import Node2Vec

    graph = nx.DiGraph()
    graph.add_weighted_edges_from(edges.tolist())

    def train():
        walks = Node2Vec(graph, DIMENSIONS, LENGTH, WALKS, p=P, q=Q, workers=CORES, quiet=True)
        return by_number(walks.fit(window=WINDOW, min_count=1, epochs=1).wv, size)

    return train


def by_number(words, size):
    vectors = np.zeros((size, DIMENSIONS))
    vectors[list(map(int, words.index_to_key))] = words.vectors
    return vectors


if __name__ == "__main__":
    library, edges = globals()[sys.argv[1]], np.load(sys.argv[2])
    library(np.array([[0, 1, 1], [1, 2, 1], [2, 0, 1]]), 3)()
    train = library(edges, edges[:, :2].max() + 1)
    start = time.perf_counter()
    vectors = train()
    seconds = time.perf_counter() - start
    np.save(sys.argv[3], vectors)
    print(json.dumps([seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6]))

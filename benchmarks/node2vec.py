"""node2vec beside PecanPy, fastnode2vec and node2vec, on a simulated graph with communities.

python -m benchmarks.node2vec FOLDER --peers PYTHON_WITH_THEM
"""

import sys
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks import measure
from confoundry.simulation.world import heavy_tailed

SCRIPT = Path(__file__).parent / "peers" / "walks.py"
COMMUNITY, DEGREE = 100, 10


def split_graph(nodes, degree, seed):
    """Weighted arrows to train on, a tenth that are held out, and as many false ones."""
    random = np.random.default_rng(seed)
    source = np.repeat(np.arange(nodes), degree)
    near = source // COMMUNITY * COMMUNITY + heavy_tailed(random, COMMUNITY, len(source))
    far = random.permutation(nodes)[heavy_tailed(random, nodes, len(source))]
    target = np.where(random.random(len(source)) < 0.8, near, far)
    pairs = random.permutation(np.unique(np.c_[source, target][source != target], axis=0))
    held = len(pairs) // 10
    false = np.c_[pairs[:held, 0], random.permutation(pairs[:held, 1])]
    return np.c_[pairs[held:], random.geometric(0.5, len(pairs) - held)], pairs[:held], false


def trial(python, library, folder, graph):
    edges, true, false = graph
    np.save(folder / "edges.npy", edges)
    files = folder / "edges.npy", folder / "vectors.npy"
    run = measure.Run(*measure.answer(python, SCRIPT, library, *files))
    vectors = np.load(files[1])
    vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
    scores = np.vecdot(*vectors[np.r_[true, false].T])
    auc = roc_auc_score(np.arange(len(scores)) < len(true), scores)
    print(f"{library}, {len(edges):,} arrows: {run}, link-prediction AUC {auc:.4f}", flush=True)
    return run, auc


def main():
    options = measure.options(__doc__, "peers", nodes=10_000)
    graph = split_graph(options.nodes, DEGREE, options.seed)
    ours, auc = trial(sys.executable, "confoundry", options.folder, graph)
    if options.peers:
        names = ("pecanpy", "fastnode2vec", "node2vec")
        peers = [trial(options.peers, name, options.folder, graph) for name in names]
        best, its_auc = min(peers[:2], key=lambda peer: peer[0].seconds)
        ratio = best.seconds / ours.seconds
        met = ratio >= 3 and auc >= its_auc - 0.005
        measure.report("speed", f"{ratio:.1f}x the faster peer", "3x at equal AUC", met)
    for degree in (100, 1000):
        trial(sys.executable, "confoundry", options.folder, split_graph(options.nodes, degree, 0))


if __name__ == "__main__":
    main()

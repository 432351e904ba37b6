"""SGNS or aer2vec with gensim, on lines of tokens in which the drugs have the lowest numbers.

python mower_gensim.py METHOD TEXT DRUGS TOKENS OUTPUT
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
from gensim.models.doc2vec import Doc2Vec, TaggedDocument
from gensim.models.word2vec import Word2Vec

method, text, drugs, tokens, output = sys.argv[1:]
settings = {
    "vector_size": 200,
    "negative": 5,
    "epochs": 5,
    "sample": 0,
    "min_count": 1,
    "workers": 2,
}
if method == "sgns":
    start = time.perf_counter()
    # Reading from a file is gensim's fastest way.
    model = Word2Vec(corpus_file=text, sg=1, window=5, **settings)
    observed = model.wv
else:
    # In distributed bag of words, each of a document's tags predicts each of its words.
    documents = [
        TaggedDocument(
            *([t for t in note if (int(t) < int(drugs)) == is_drug] for is_drug in (1, 0))
        )
        for note in map(str.split, Path(text).read_text().splitlines())
    ]
    start = time.perf_counter()
    model = Doc2Vec(documents, dm=0, **settings)
    observed = model.dv
seconds = time.perf_counter() - start

inputs, outputs = np.zeros((2, int(tokens), 200), np.float32)
inputs[list(map(int, observed.index_to_key))] = observed.vectors
outputs[list(map(int, model.wv.index_to_key))] = model.syn1neg
np.savez(output, inputs=inputs, outputs=outputs)
print(json.dumps(seconds))

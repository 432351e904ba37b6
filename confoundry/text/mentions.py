"""From texts and a dictionary to mentions."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from confoundry.text.context import assertions
from confoundry.text.phrases import Matches, Phrases
from confoundry.text.tokens import Flags, tokenise


class Extractor:
    """A dictionary has each `key` once. One marked `capitals` counts only if it is written so."""

    def __init__(self, dictionary: pa.Table) -> None:
        self._phrases = Phrases(dictionary["key"].combine_chunks())
        self._capitals = dictionary["capitals"].to_numpy()

    def extract(self, texts: Sequence[str]) -> pa.Table:
        """Mentions in order: which `text`, `start` and `end` in it, which dictionary `entry`."""
        tokens = tokenise(texts)
        found = self._phrases.find(tokens)
        found = found.where(tokens.capitals[found.first] | ~self._capitals[found.phrase])
        start, end = tokens.start[found.first], tokens.end[found.after - 1]
        text = np.searchsorted(tokens.text_starts, start, "right") - 1
        offset = tokens.text_starts[text]
        places = {"text": text, "start": start - offset, "end": end - offset, "entry": found.phrase}
        return pa.table(places | assertions(tokens, found))


def judge(texts: Sequence[str], spans: Sequence[tuple[int, int]]) -> dict[str, Flags]:
    """The flags of one given span in each text.

    >>> judge(["No fever or rash.", "No fever, but a rash."], [(12, 16), (16, 20)])["negated"]
    array([ True, False])
    """
    tokens = tokenise(texts)
    start, end = np.array(spans).T + tokens.text_starts
    first = np.maximum(np.searchsorted(tokens.end, start, "right"), 1)
    after = np.minimum(np.searchsorted(tokens.start, end), len(tokens.codes) - 1)
    return assertions(tokens, Matches(first, first, after))

"""Wang et al.'s 29 features of a drug and a disorder."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import scipy.sparse as sp

from confoundry.analysis.kernels import kernel
from confoundry.analysis.signals import disproportionality, scan

PATIENTS, EFFECTS, USAGES = "patients", "adverse effects", "usages"


@dataclass(frozen=True)
class Mentions:
    """Counts of patients. The matrices have a row per drug and a column per disorder."""

    total: int
    drugs: np.ndarray
    disorders: np.ndarray
    joint: np.ndarray
    drug_first: np.ndarray
    disorder_first: np.ndarray

    def features(self, drug: np.ndarray, disorder: np.ndarray) -> np.ndarray:
        """Three counts, two orders, signed chi-square, odds ratio and two conditional shares."""
        first, second = self.drugs[drug].astype(float), self.disorders[disorder].astype(float)
        a = self.joint[drug, disorder].astype(float)
        cells = a, first - a, second - a, self.total - first - second + a
        table = scan.from_cells(*cells)
        excess = a - table["expected"]
        columns = (
            *(first, second, a),
            self.drug_first[drug, disorder] / np.maximum(a, 1),
            self.disorder_first[drug, disorder] / np.maximum(a, 1),
            excess * np.abs(excess) / np.maximum(table["variance"], 1e-12),
            disproportionality.ratios(*cells)["ror"],
            a / np.maximum(second, 1),
            a / np.maximum(first, 1),
        )
        return np.column_stack(columns).astype(np.float32)


class Likeness:
    """How alike the rows of a Boolean matrix are."""

    def __init__(self, profiles: sp.csr_array) -> None:
        self.sizes = np.diff(profiles.indptr).astype(np.float32)
        # Rows with nothing share one place, which keeps the square small.
        self.place = np.cumsum(self.sizes > 0) * (self.sizes > 0)
        blank = sp.csr_array((1, profiles.shape[1]), dtype=bool)
        filled = sp.vstack([blank, profiles[self.sizes > 0]], "csr").astype(np.float32)
        self.shared = (filled @ filled.T).toarray()

    def to_peers(
        self, row: np.ndarray, group: np.ndarray, peers: sp.csr_array, hidden: np.ndarray
    ) -> np.ndarray:
        """The largest and the mean cosine and Jaccard index of each row with its group's others.

        Where `hidden`, the row's profile has the group itself, which is left out: it is the answer.
        """
        found = np.zeros((len(row), 4), np.float32)
        likeness = self.shared, self.place, self.sizes
        _pool(likeness, (peers.indptr, peers.indices), (row, group, hidden), found)
        return found


@kernel
def _pool(likeness: tuple, peers: tuple, pairs: tuple, found: np.ndarray) -> None:
    shared, place, sizes = likeness
    starts, members = peers
    rows, groups, hidden = pairs
    for pair in range(len(rows)):
        row, group = rows[pair], groups[pair]
        size, with_row = sizes[row] - hidden[pair], shared[place[row]]
        if size == 0:
            continue
        top_cosine = sum_cosine = top_jaccard = sum_jaccard = others = 0.0
        for at in range(starts[group], starts[group + 1]):
            peer = members[at]
            both = with_row[place[peer]] - hidden[pair]
            others += peer != row
            if both > 0 and peer != row:
                cosine = both / np.sqrt(size * sizes[peer])
                jaccard = both / (size + sizes[peer] - both)
                top_cosine, sum_cosine = max(top_cosine, cosine), sum_cosine + cosine
                top_jaccard, sum_jaccard = max(top_jaccard, jaccard), sum_jaccard + jaccard
        others = max(others, 1)
        found[pair] = top_cosine, sum_cosine / others, top_jaccard, sum_jaccard / others


@dataclass(frozen=True)
class Knowledge:
    """All that features are made from. `known` says which drugs are known to cause which disorders.

    Each of `profiles` has a row per drug: its indications, its targets or its classes.
    """

    known: sp.csr_array
    mentions: Mentions | None = None
    profiles: Mapping[str, Likeness] = field(default_factory=dict)

    def without(self, drug: np.ndarray, disorder: np.ndarray) -> "Knowledge":
        """As it would be if nothing were known of these pairs."""
        known = self.known > scan.incidence(drug, disorder, self.known.shape)
        return Knowledge(known, self.mentions, self.profiles)

    def features(self, drug: np.ndarray, disorder: np.ndarray) -> dict[str, np.ndarray]:
        """Each family's columns. No pair's features depend on whether it is known itself."""
        causes, drugs, disorders = self._effects
        hidden = self.known[drug, disorder].astype(np.float32)
        found = {PATIENTS: self.mentions.features(drug, disorder)} if self.mentions else {}
        found[EFFECTS] = np.hstack(
            [
                drugs.to_peers(drug, disorder, causes, hidden),
                disorders.to_peers(disorder, drug, self.known, hidden),
            ]
        )
        if self.profiles:
            none = np.zeros_like(hidden)
            pooled = [p.to_peers(drug, disorder, causes, none) for p in self.profiles.values()]
            found[USAGES] = np.hstack(pooled)
        return found

    @cached_property
    def _effects(self) -> tuple[sp.csr_array, Likeness, Likeness]:
        causes = self.known.T.tocsr()
        return causes, Likeness(self.known), Likeness(causes)

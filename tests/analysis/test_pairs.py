from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.stats.contingency_tables import StratifiedTable

from confoundry.analysis.signals import association, pairs


@given(st.integers(0, 10**6), st.integers(2, 9), st.integers(1, 40))
def test_counts_equal_brute_force(seed, concepts, block_cells):
    random = np.random.default_rng(seed)
    has = random.random((30, concepts)) < 0.5
    days = random.choice([pairs.NO_DATE, -1, 0, 1], has.shape).astype(np.int32)
    records = pairs.Records.of(*np.nonzero(has), days[has], concepts=concepts, total=30)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pairs, "_BLOCK_CELLS", block_cells)
        blocks = list(pairs.count([records], fewest=0))
    found = [
        row
        for b in blocks
        for row in zip(b.subject, b.object, b.joint[0], b.earlier, b.later, strict=True)
    ]
    expected = []
    for x, y in combinations(range(concepts), 2):
        both = has[:, x] & has[:, y]
        dated = both & (days[:, [x, y]] != pairs.NO_DATE).all(axis=1)
        order = np.sign(days[dated, y] - days[dated, x])
        expected.append((x, y, both.sum(), (order > 0).sum(), (order < 0).sum()))
    assert found == expected


def test_strata_match_mantel_and_haenszel():
    tables = np.array([[[300, 200], [100, 400]], [[50, 900], [70, 3000]]])
    counts = tables[:, 0, 0], tables[:, 0].sum(1), tables[:, :, 0].sum(1), tables.sum((1, 2))
    found = association.stratified(*(each[:, None] for each in counts))
    peer = StratifiedTable(list(tables))
    assert found["odds_ratio"][0] == pytest.approx(peer.oddsratio_pooled)
    # Cochran's statistic has n where Mantel and Haenszel's has n - 1.
    assert found["chi_square"][0] == pytest.approx(peer.test_null_odds().statistic, rel=1e-3)

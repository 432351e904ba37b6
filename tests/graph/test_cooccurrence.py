import pytest
from scipy.stats import chi2_contingency

from tests.workspaces import edges, omop, source


def test_pairs_have_their_statistics_and_small_counts_are_withheld(build):
    who = {
        "a": range(40),
        "b": range(20, 50),
        "barely with a": range(37, 60),
        "nearly within a": range(10, 42),
        "rare": range(3),
        "mostly later": range(20, 45),
    }

    def day(name, person):
        late = {"b": person < 35, "mostly later": person > 21}.get(name)
        return "2005-01-01" if late else "2001-01-01" if name != "a" else "2003-01-01"

    files = omop(
        [(n, name, "Condition", "X", "x", n) for n, name in enumerate(who, 1)],
        range(100),
        [(person, "2000-01-01", "2010-01-01") for person in range(100)],
        conditions=[(p, n, day(name, p)) for n, name in enumerate(who, 1) for p in who[name]] * 2,
    )
    properties = ("joint_count", "chi_square", "p", "odds_ratio", "share_first_earlier")
    found = edges(build(files, p=source("omop", "cdm")), "CO_OCCURS_WITH", *properties)
    test = chi2_contingency([[20, 20], [10, 50]], correction=False)
    assert found["a", "b"] == pytest.approx((20, test.statistic, test.pvalue, 5, 15 / 20))
    assert {other for one, other in found if one == "a"} == {"b", "mostly later"}
    assert found["a", "mostly later"][-1] is None

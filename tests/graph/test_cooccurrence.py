import pytest
from scipy.stats import chi2_contingency

from confoundry.graph.derive import cooccurrence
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


def table(**who):
    rows = (f"{person},2001-01-01,{name}\n" for name, people in who.items() for person in people)
    return "patient,date,name\n" + "".join(rows)


def test_independent_is_not_the_same_as_untested(build_graph):
    rows = table(
        anyone=range(200),
        half=range(100),
        even=range(0, 200, 2),
        other_half=range(100, 200),
        rare=range(6),
        rare_too=range(6),
        apart=range(190, 196),
    )
    kg = build_graph({"e.csv": rows}, e=source("events", "e.csv"))
    for first, second, finding in (
        ("half", "even", "independent"),
        ("half", "other_half", "negative"),
        ("rare", "rare_too", "positive"),
        ("rare", "apart", "untested"),
        ("half", "anyone", "untested"),
    ):
        assert kg.cooccurrence(first, second)["finding"][0] == finding


def test_differences_between_hospitals_make_no_association(build):
    files = {
        "a.csv": table(x=range(160), y=range(32, 192), z=range(200), only_here=range(100)),
        "b.csv": table(x=range(40), y=range(32, 72), z=range(200)),
    }
    kg = build(files, **{n: source("events", f"{n}.csv", population=n) for n in "ab"})
    found = kg.cooccurrence("x", "y").iloc[0]
    assert (found["joint_count"], found["total"], found["finding"]) == (136, 400, "independent")
    assert list(kg.cooccurrence("x", "only_here").loc[0, ["total", "sources"]]) == [200, ["a"]]


def test_counts_per_note_on_request(build):
    notes = [(p, "gout and asthma") for p in range(10)] + [(p, "gout") for p in range(20)]
    notes += [(p, "asthma, no gout") for p in range(10, 40)] + [(p, "well") for p in range(50)]
    files = {
        "n.csv": "patient\ttext\n" + "".join(f"{p}\t{text}\n" for p, text in notes),
        "t.csv": "id,name\n1,gout\n2,asthma\n",
    }
    sources = {"n": source("notes", "n.csv"), "t": source("terms", "t.csv")}
    counts = ["joint_count", "first_count", "second_count", "total"]
    for per, expected in (("patient", None), ("note", [10, 30, 40, 110])):
        kg = build(files, f'[cooccurrence]\nper = "{per}"', **sources)
        found = kg.cooccurrence("gout", "asthma").iloc[0]
        assert list(found[counts]) == (expected or [20, 20, 40, 50])
        assert (found["per"], found["share_first_earlier"]) == (per, None)


def test_pairs_past_the_graphs_limit_can_still_be_looked_up(build, monkeypatch):
    monkeypatch.setattr(cooccurrence, "MOST_IN_GRAPH", 2)
    rows = table(anyone=range(200), half=range(100), even=range(0, 200, 2))
    kg = build({"e.csv": rows}, e=source("events", "e.csv"))
    assert set(edges(kg, "CO_OCCURS_WITH")) == {("anyone", "even"), ("anyone", "half")}
    assert kg.cooccurrence("half", "even")["finding"][0] == "independent"

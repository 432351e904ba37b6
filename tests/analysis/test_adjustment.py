import json
from itertools import combinations

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from confoundry.analysis.structure.adjustment import METHODS, adjustment_set
from confoundry.analysis.structure.cycles import closing_arrows
from confoundry.analysis.structure.roles import CAUSES, roles

arrow_lists = st.lists(st.tuples(st.integers(0, 6), st.integers(0, 6)), max_size=18, unique=True)


@st.composite
def studies(draw):
    """An acyclic graph with an arrow under study, and some nodes unmeasured."""
    graph = nx.DiGraph(sorted(arrow) for arrow in draw(arrow_lists) if arrow[0] != arrow[1])
    exposure, outcome = sorted(draw(st.sets(st.integers(0, 6), min_size=2, max_size=2)))
    graph.add_edge(exposure, outcome)
    return graph, exposure, outcome, draw(st.sets(st.integers(0, 6), max_size=3))


def is_valid(graph, exposure, outcome, chosen):
    """Pearl's back-door criterion."""
    cut = graph.copy()
    cut.remove_edges_from(list(graph.out_edges(exposure)))
    return not chosen & nx.descendants(graph, exposure) and nx.is_d_separator(
        cut, exposure, outcome, chosen
    )


@settings(max_examples=300)
@given(studies())
def test_a_set_is_found_exactly_when_some_subset_d_separates(study):
    graph, exposure, outcome, unmeasured = study
    measured = set(graph) - unmeasured - {exposure, outcome}
    valid = [
        set(chosen)
        for size in range(len(measured) + 1)
        for chosen in combinations(measured, size)
        if is_valid(graph, exposure, outcome, set(chosen))
    ]
    expected = "none needed" if set() in valid else "sufficient" if valid else "none exists"
    for method in METHODS:
        found = adjustment_set(graph, [exposure], [outcome], method=method, unmeasured=unmeasured)
        assert found.status == expected
        assert found.covariates in (valid or [set()])
        assert method != "minimal" or not any(each < found.covariates for each in valid)


@settings(max_examples=200)
@given(studies())
def test_roles_agree_with_the_sets(study):
    graph, exposure, outcome, _ = study
    found = roles(graph, exposure, outcome)
    sets = {m: adjustment_set(graph, [exposure], [outcome], method=m).covariates for m in METHODS}
    assert {node for node, role in found.items() if role in CAUSES} == sets["causes"]
    causal = {outcome, *(node for node, role in found.items() if role == "mediator")}
    parents = {parent for node in causal for parent in graph.pred[node]}
    assert sets["optimal"] == parents - causal - {exposure}


def test_m_bias_is_a_collider_and_a_proxy_is_not():
    graph = nx.DiGraph(["XY", "AX", "AZ", "BZ", "BY", "CX", "CY", "CP", "YE", "XS"])
    assert roles(graph, "X", "Y") == {
        "A": "cause of exposure",
        "B": "cause of outcome",
        "Z": "collider",
        "C": "confounder",
        "P": "unrelated",
        "E": "effect of outcome",
        "S": "effect of exposure",
    }


def test_dagittys_examples(data):
    examples = json.loads((data / "oracles/example_dags.json").read_text())["graphs"]
    assert len(examples) > 8
    for name, example in examples.items():
        graph, hidden = nx.DiGraph(), set(example["latent"])
        graph.add_nodes_from(example["nodes"])
        for edge in example["edges"]:
            ends = edge["from"], edge["to"]
            if edge["type"] == "<->":
                graph.add_edges_from((ends, end) for end in ends)
                hidden.add(ends)
            else:
                graph.add_edge(*ends)
        for method, key in (("minimal", "minimal_total"), ("causes", "canonical")):
            # dagitty's minimal sets must hold what is marked as adjusted already.
            if method == "minimal" and example["preadjusted"]:
                continue
            found = adjustment_set(
                graph, example["exposure"], example["outcome"], method=method, unmeasured=hidden
            )
            if example[key]:
                assert found.covariates in map(set, example[key]), name
            assert (found.status == "none exists") == (not example[key]), name


@pytest.mark.parametrize("seed", range(3))
def test_an_arrow_is_cut_only_where_better_ones_already_lead_back(seed):
    arrows = list(nx.gnm_random_graph(80, 400, seed, directed=True).edges)[::-1]
    kept = nx.empty_graph(80, nx.DiGraph)
    for (cause, effect), closing in zip(arrows, closing_arrows(arrows), strict=True):
        assert closing == nx.has_path(kept, effect, cause)
        if not closing:
            kept.add_edge(cause, effect)
    assert 80 < len(kept.edges) < 400

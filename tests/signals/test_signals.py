import json
import shutil

import numpy as np
import pytest

import confoundry
from confoundry.errors import QuestionError, WorkspaceError
from confoundry.workspace.store import Store
from tests.signals.sources import FAERS, NOTES, Report, cells, faers, notes
from tests.workspaces import command, edges, source, write

# Gout leads to allopurinol and to renal failure. Within it and outside it the odds ratio is 1.
CONFOUNDED = [
    Report([drug], [reaction], indications, age=age, sex="F", day=day)
    for indications, age, day, counts in (
        (["Gout"], 70, "20230201", (40, 40, 10, 10)),
        ([], 30, "20240501", (2, 18, 18, 162)),
    )
    for (drug, reaction), count in zip(
        [(d, r) for d in ("allopurinol", "placebex") for r in ("Renal failure", "Rash")],
        counts,
        strict=True,
    )
    for _ in range(count)
]
OTHERS = [
    *[Report(["warfarin", "warfarin"], ["Melaena", "Haematemesis"], concomitant=["aspirin"])] * 3,
    Report(["warfarin"], ["Melaena"]),
    Report(["warfarin"], ["Thrombosis"], ["Thrombosis"]),
    Report(["heparin"], ["Thrombosis"]),
    Report(["heparin"], ["Melaena"]),
    Report([], ["Melaena"], concomitant=["warfarin"]),
]


@pytest.fixture(scope="module")
def confounded(tmp_path_factory):
    claims = "allopurinol,TREATS,Gout,20\nGout,CAUSES,Renal failure,20\n"
    files = faers(CONFOUNDED) | {"t.csv": f"subject,predicate,object,count\n{claims}"}
    kg = write(tmp_path_factory.mktemp("gout"), files, faers=FAERS, t=source("triples", "t.csv"))
    kg.refresh()
    return kg


@pytest.fixture(scope="module")
def bleeds(tmp_path_factory):
    kg = write(
        tmp_path_factory.mktemp("bleeds"),
        faers(OTHERS) | {"uses.csv": "drug,condition\nheparin,Thrombosis"},
        '[concept_sets]\nbleed = ["Melaena", "Haematemesis"]\nboth = ["warfarin", "heparin"]',
        faers=FAERS,
        uses=source("drug-knowledge", "uses.csv", relation="indication"),
    )
    kg.refresh()
    return kg


def test_a_scan_agrees_with_the_graph(clinic):
    kg, names = clinic[0], ("ror", "prr_lower", "ic_lower", "ebgm")
    graph, found = edges(kg, "REPORTED_WITH", "cases", *names), kg.signals()
    assert len(found) == len(graph)
    expected = [graph[row.drug.lower(), row.outcome.lower()] for row in found.itertuples()]
    assert found[["a", *names]].to_numpy(float) == pytest.approx(np.array(expected))
    assert found["ebgm_lower"].is_monotonic_decreasing


def test_a_pair_has_the_same_figures_however_it_is_reached(bleeds):
    figures = [*"abcd", "ror", "ic", "ebgm", "ebgm_upper", "p", "indication"]
    pair = bleeds.signals("warfarin", "melaena")[figures].to_numpy().tolist()
    assert pair[0][:4] == [4, 1, 1, 1]
    for found in (bleeds.signals(), bleeds.signals("warfarin"), bleeds.signals(outcome="melaena")):
        row = found.query("drug == 'warfarin' and outcome == 'Melaena'")
        assert row[figures].to_numpy().tolist() == pair


def test_a_concept_set_counts_each_case_once(bleeds):
    assert cells(bleeds.signals("warfarin", "bleed").iloc[0]) == [4, 1, 1, 1]
    everyone = bleeds.signals("both", "bleed").iloc[0]
    assert cells(everyone) == [5, 2, 0, 0]
    assert np.isnan(everyone["ror"])


def test_a_pair_with_no_case_still_has_its_row(bleeds):
    row = bleeds.signals("heparin", "haematemesis").iloc[0]
    assert (*cells(row), row["ror"], row["ebgm"], row["p"]) == (0, 2, 3, 2, 0, 0, 1)


def test_an_indication_is_flagged_by_the_reports_or_by_the_label(bleeds):
    flagged = bleeds.signals().query("indication").set_index("drug")
    assert set(flagged["outcome"]) == {"Thrombosis"}
    assert flagged["indication_cases"].to_dict() == {"warfarin": 1, "heparin": 0}


def test_scans_can_be_cut_by_cases_and_by_false_discovery_rate(confounded):
    assert sorted(confounded.signals(min_cases=50)["a"]) == [58, 172]
    assert sorted(confounded.signals(fdr=0.01)["a"]) == [42, 172]
    assert confounded.signals(min_cases=999, strata="age", adjust=True).empty


@pytest.mark.parametrize("strata", ["age", "Year", "age, sex", ["sex", "year"]])
def test_strata_remove_what_they_explain(confounded, strata):
    assert confounded.signals("allopurinol", "renal failure")["ror_lower"][0] > 2
    row = confounded.signals("allopurinol", "renal failure", strata=strata).iloc[0]
    assert (row.ror, row.prr, row.expected, row.ic) == pytest.approx((1, 1, 42, 0))


def test_the_graphs_confounder_is_adjusted_for(confounded):
    row = confounded.signals("allopurinol", "renal failure", adjust=True).iloc[0]
    assert row.ror == pytest.approx(42 * 172 / (58 * 28))
    assert (row.adjusted_ror, row.adjusted_for) == (pytest.approx(1), ["Gout"])
    unknown = confounded.signals("placebex", "rash", adjust=True).iloc[0]
    assert np.isnan(unknown.adjusted_ror)
    own = confounded.signals("placebex", "rash", covariates=["gout"]).iloc[0]
    assert own.adjusted_ror == pytest.approx(1)


def test_the_adjusted_scores_that_compare_keeps_give_way_to_a_ruling(confounded, tmp_path):
    kg = confoundry.open(shutil.copytree(confounded.folder, tmp_path / "copy"))
    (reference := tmp_path / "r.csv").write_text(
        "drug,outcome,label\nallopurinol,renal failure,0\nplacebex,rash,1\n"
    )

    def adjusted():
        return kg.compare(reference, show="pairs", methods=["adjusted"])["faers_adjusted_ror"][0]

    assert adjusted() == adjusted() == pytest.approx(1)
    (kg.folder / "rulings.csv").write_text(
        "subject,predicate,object,ruling,reason\nGout,CAUSES,Renal failure,reject,misread\n"
    )
    assert adjusted() == pytest.approx(42 * 172 / (58 * 28))


def test_another_drug_on_the_report_can_be_a_covariate(bleeds):
    row = bleeds.signals("warfarin", "melaena", covariates=["aspirin"]).iloc[0]
    assert row.adjusted_for == ["aspirin"]
    assert row.adjusted_ror == pytest.approx(1)


def test_a_trend_has_each_quarter_and_the_total_so_far(confounded):
    asked = "allopurinol", "renal failure"
    found = confounded.signals(*asked, by="quarter")
    assert found[["quarter", "a", "cumulative_a"]].to_numpy().tolist() == [
        ["2023Q1", 40, 40],
        ["2024Q2", 2, 42],
    ]
    assert found["cumulative_ic"][1] == confounded.signals(*asked)["ic"][0]
    assert confounded.signals(*asked, by="age")["age"].tolist() == ["18-44", "65-74"]


def test_the_command_prints_what_python_returns(confounded):
    printed = command(
        "signals", "*", "rash", "--adjust", "--format", "json", "-w", confounded.folder
    )
    rows, found = json.loads(printed.stdout), confounded.signals(outcome="rash")
    assert [(row["drug"], row["a"], row["ebgm"]) for row in rows] == list(
        found[["drug", "a", "ebgm"]].itertuples(index=False, name=None)
    )


@pytest.mark.parametrize(
    ("question", "message"),
    [
        ({"drug": "melaena", "outcome": "warfarin"}, "drug comes first"),
        ({"drug": "aspirin"}, "suspect drug"),
        ({"strata": "agee"}, "Did you mean 'age'"),
        ({"drug": "warfarin", "by": "year"}, "one pair"),
        ({"fdr": 5}, "at most 1"),
        ({"source": "notes"}, 'kind "notes"'),
        ({"source": "faers", "per": "note"}, "for notes"),
        ({"covariates": ["melaena"]}, "No report has"),
    ],
)
def test_a_question_that_cannot_be_answered_says_why(bleeds, question, message):
    with pytest.raises(QuestionError, match=message):
        bleeds.signals(**question)


def test_a_release_without_links_asks_for_a_refresh(bleeds, tmp_path):
    old = shutil.copytree(bleeds.folder, tmp_path / "old")
    for table in ("links", "identities", "derived"):
        shutil.rmtree(Store.of(old).current().folder / table, ignore_errors=True)
    assert len(confoundry.open(old).search("warfarin")) == 1
    with pytest.raises(WorkspaceError, match="run `confoundry refresh`"):
        confoundry.open(old).signals()


@pytest.fixture(scope="module")
def noted(tmp_path_factory):
    groups = (
        (6, "2020", "Takes aspirin and has a rash."),
        (2, "2021", "Takes aspirin and has a rash."),
        (7, "2020", "Takes aspirin for cough. Denies rash."),
        (9, "2020", "Takes insulin and has a rash."),
        (11, "2020", "Takes insulin for cough."),
    )
    rows = [(year, text) for size, year, text in groups for _ in range(size)]
    texts = [(f"p{n}", f"{year}-01-01", text) for n, (year, text) in enumerate(rows)]
    texts += [("often", f"2020-01-0{day}", "Takes lithium for tremor.") for day in range(1, 8)]
    files = notes(texts, ["aspirin", "insulin", "lithium"], ["rash", "cough", "tremor"])
    kg = write(tmp_path_factory.mktemp("noted"), files, **NOTES)
    kg.refresh()
    return kg


def test_notes_count_patients_or_notes_and_never_denials(noted):
    assert cells(noted.signals("aspirin", "rash").iloc[0]) == [8, 7, 9, 12]
    assert cells(noted.signals("aspirin", "rash", per="note").iloc[0]) == [8, 7, 9, 18]


@pytest.mark.parametrize("per", ["patient", "note"])
def test_one_patients_many_notes_are_withheld(noted, per):
    row = noted.signals("lithium", "tremor", per=per).iloc[0]
    named = {"drug", "outcome", "drug_id", "outcome_id", "withheld", "indication"}
    assert row["withheld"]
    assert set(row.dropna().index) == named
    assert "lithium" not in set(noted.signals(per=per)["drug"])


def test_a_withheld_year_cannot_be_worked_out_from_the_rest(noted):
    found = noted.signals("aspirin", "rash", by="year")
    assert found["year"].tolist() == ["2020", "2021"]
    assert found[[*"abcd", "ror", "p"]].isna().all(axis=None)


def test_risperidone_and_gynaecomastia_in_a_real_quarter(data, build):
    kg = build({}, faers=source("faers", data / "faers/quarters/faers_ascii_2022Q4.zip"))
    row = kg.signals("risperidone", "gynaecomastia").iloc[0]
    assert (row.a, row.a + row.c) == (48, 49)
    assert "Gynaecomastia" in set(kg.embeddings("risperidone", limit=3)["outcome"])

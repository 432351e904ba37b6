import re
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import html

import confoundry
from confoundry import disclosure
from confoundry.errors import QuestionError
from tests.queries.test_estimate import END, OMOP, START, cdm
from tests.workspaces import command, lacking, source

HOSTILE = "<script>alert(1)</script> $x^$ & co"


def text_of(report):
    page = html.fromstring(report.html)
    for unseen in page.xpath("//style"):
        unseen.drop_tree()
    return " ".join(" ".join(page.itertext()).split())


@pytest.fixture(scope="module")
def demo_report(simulation):
    return confoundry.open(simulation[0]).report("celecoxib", "GI bleed")


def test_the_report_leads_with_the_answer_and_has_every_part(demo_report):
    text, estimate = text_of(demo_report), demo_report.estimate
    page = html.fromstring(demo_report.html)
    answer = f"{estimate.calibrated_risk_ratio:.2f} (95% interval {estimate.calibrated_lower:.2f}"
    assert text.index("Simulated data") < text.index(answer) < text.index("Verdict: pass") < 900
    assert [each.get("aria-label") for each in page.xpath("//*[@role='img'][svg]")] == [
        "Risk ratios against Naproxen",
        "FAERS by quarter",
        "What is linked to the drug and the outcome",
        "Covariate balance",
        "Propensity overlap",
        "Cumulative incidence",
        "Negative controls",
    ]
    (ulcer,) = page.xpath("//details[summary/b='Peptic ulcer']")
    assert "[Simulated] Peptic ulcer causes Gastrointestinal" in ulcer.text_content()
    assert "The sources disagree: the label against the patient data." in text
    assert estimate.release in text
    assert "confoundry report celecoxib 'GI bleed' --output report.html" in text
    assert not page.xpath("//script | //link | //img | //a")


def test_it_fits_a_phone_prints_its_sentences_and_fetches_nothing(demo_report, tmp_path):
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        lacking("Chromium is not installed")
    demo_report.save(path := tmp_path / "report.html")
    with sync_playwright() as playwright:
        browser, requests = playwright.chromium.launch(executable_path=chromium), []
        page = browser.new_page(viewport={"width": 360, "height": 700})
        page.on("request", lambda request: requests.append(request.url))
        page.goto(path.as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        shown = "document.querySelector('details .quotes li').checkVisibility()"
        assert not page.evaluate(shown)
        page.emulate_media(media="print")
        assert page.evaluate(shown)
        browser.close()
    assert requests == [path.as_uri()]


def test_literature_alone_is_escaped_and_linked(build):
    rows = [("drug", "TREATS", HOSTILE), (HOSTILE, "CAUSES", "bleed"), ("drug", "CAUSES", "bleed")]
    lines = (f"{s},{p},{o},{11 + n},{HOSTILE} said" for n, (s, p, o) in enumerate(rows))
    files = {"t.csv": "subject,predicate,object,pmid,sentence\n" + "\n".join(lines)}
    kg = build(files, t=source("triples", "t.csv"))
    done = command("report", "drug", "bleed", "--output", "out.html", cwd=kg.folder)
    assert "could not be estimated" in done.stdout
    page = html.fromstring((kg.folder / "out.html").read_text(encoding="utf-8"))
    assert not page.xpath("//script")
    assert HOSTILE in page.xpath("//svg")[0].text_content()
    assert set(page.xpath("//a/@href")) == {
        f"https://pubmed.ncbi.nlm.nih.gov/{n}/" for n in (11, 12, 13)
    }
    assert list(kg.report("drug", "bleed").to_frame()["stance"]) == [
        "Points to harm",
        *["Not loaded"] * 3,
    ]
    with pytest.raises(QuestionError, match=r"ends in \.html"):
        kg.report("drug", "bleed", kg.folder / "confoundry.toml")


def test_a_source_that_lacks_a_name_is_not_called_silent_and_methods_claim_no_graph(build):
    files = {
        "l.csv": "drug,condition\ndrug,hepatic failure\n",
        "t.csv": "subject,predicate,object\nx,CAUSES,liver failure\n",
    }
    labels = source("drug-knowledge", "l.csv", relation="adverse_effect")
    found = build(files, l=labels, t=source("triples", "t.csv")).report("drug", "liver failure")
    assert list(found.to_frame()["stance"][:2]) == ["Cannot say"] * 2
    assert "label data never mentions liver failure" in text_of(found)
    assert "No literature or labels were available" in text_of(study(build, (70, 20)))


def study(build, events):
    """Three more users of the drug had the outcome before they started."""
    people = [
        ([(drug, START)], [(3, "2005-06-01")] * (n < cases), END)
        for drug, cases in zip((1, 2), events, strict=True)
        for n in range(137)
    ]
    kg = build(cdm(people + [([(1, START)], [(3, "2001-01-01")], END)] * 3), p=OMOP)
    return kg.report("drug", "bleed", comparator="other")


def test_small_counts_and_what_gives_them_away_are_withheld(build):
    report = study(build, (3, 40))
    text = text_of(report).partition("To repeat")[0]
    assert report.headline == "The estimate is withheld."
    assert set(re.findall(r"\b\d[\d.]*\b", text.partition("Methods")[0])) == {"137", "365"}


def test_caution_and_refusal_claim_no_more_than_they_may(build):
    cautious, refused = study(build, (70, 20)), study(build, (0, 20))
    assert cautious.headline.startswith("Do not rely on this estimate")
    assert "Residual bias was not checked" in text_of(cautious)
    assert cautious.to_frame()["stance"][3] == "Inconclusive"
    assert "140" not in text_of(cautious).partition("To repeat")[0]
    assert "no events in the exposed group" in text_of(refused)
    assert "risk ratio" not in text_of(refused).lower()
    with pytest.raises(QuestionError, match="nothing to plot"):
        refused.estimate.plot()


@given(st.lists(st.integers(0, 8), min_size=1, max_size=12))
def test_no_difference_between_shown_counts_is_small(cells):
    totals = np.cumsum(cells)
    shown = [0, *(n for n in disclosure.safe_steps(totals[::-1].tolist()) if n is not None)]
    assert not disclosure.is_small(np.subtract.outer(shown, shown)).any()
    runs = np.diff(totals[disclosure.safe_ends(np.array(cells))], prepend=0)
    assert runs.sum() == sum(cells)
    assert sum(cells) < 5 or not disclosure.is_small(runs).any()


def test_results_show_in_a_notebook_and_plot(simulation, demo_report):
    kg, estimate = confoundry.open(simulation[0]), demo_report.estimate
    graphs = kg.dag("celecoxib", "gi bleed"), kg.causal_graph("gi bleed", reduce="cooccurrence")
    for result in (estimate, *graphs):
        assert "Peptic ulcer" in result._repr_html_()
        assert len(result.to_frame())
    for picture in (estimate.plot("balance"), *(each.plot() for each in graphs)):
        assert "Peptic ulcer" in picture._repr_svg_()
    assert estimate.plot().svg("forest") in demo_report.html

import pytest

from confoundry.errors import RefreshError
from tests.loaders.test_semmeddb import ROWS, nlm
from tests.workspaces import edges, source


def relation(pmid, predicate="TREATS", negation=""):
    fields = [""] * 41
    fields[:6] = ["SE", pmid, "", "ab", "1", "relation"]
    fields[8:12] = ["C0000001", "Aspirin", "phsu,orch", "phsu"]
    fields[22:24] = [predicate, negation]
    fields[28:32] = ["C0000002", "Pain", "sosy", "sosy"]
    return f"SE|{pmid}||ab|1|text|0|9|Sentence | of {pmid}.\n" + "|".join(fields) + "\n"


def article(pmid, *headings, date="<Year>2001</Year>", chemicals=("Ofloxacin",)):
    listed = "".join(
        f"<Chemical><NameOfSubstance>{c}</NameOfSubstance></Chemical>" for c in chemicals
    )
    mesh = "".join(
        f'<MeshHeading><DescriptorName UI="D{len(name)}">{name}</DescriptorName>'
        f"<QualifierName>{qualifier}</QualifierName></MeshHeading>"
        for name, qualifier in headings
    )
    return (
        f"<PubmedArticle><MedlineCitation><PMID>{pmid}</PMID><Article><Journal><JournalIssue>"
        f"<PubDate>{date}</PubDate></JournalIssue></Journal></Article><ChemicalList>{listed}"
        f"</ChemicalList><MeshHeadingList>{mesh}</MeshHeadingList></MedlineCitation></PubmedArticle>"
    )


def xml(*records):
    return f"<PubmedArticleSet>{''.join(records)}</PubmedArticleSet>"


PAIR = (("Ofloxacin", "adverse effects"), ("Tendinopathy", "chemically induced"))


def test_semrep_gives_denials_and_sentences_and_a_shared_paper_counts_once(build):
    output = (
        relation("100") + relation("400", "TREATS(SPEC)") + relation("500", negation="negation")
    )
    kg = build(
        {"new.txt": output + "[12]: *** ERROR ***\n", "PREDICATION.csv": nlm(ROWS)},
        new=source("semrep", "new.txt"),
        old=source("semmeddb", "PREDICATION.csv"),
    )
    assert edges(kg, "TREATS", "citations", "mentions", "sources") == {
        ("aspirin", "pain"): (3, 4, ["new", "old"])
    }
    assert edges(kg, "NEG_TREATS", "pmids") == {("aspirin", "pain"): [500, 300]}
    assert "Sentence | of 400." in set(kg.evidence("aspirin", "pain")["sentence"])


def test_medline_pairs_a_drugs_adverse_effects_with_what_is_chemically_induced(build):
    records = xml(
        article(1, *PAIR, ("Surgery", "adverse effects"), ("Fever", "drug therapy")),
        article(2, *PAIR, date="<MedlineDate>1998 Dec-1999 Jan</MedlineDate>"),
        article(3, ("Ofloxacin", "therapeutic use"), PAIR[1]),
    )
    kg = build({"pubmed.xml": records}, m=source("medline", "pubmed.xml"))
    assert edges(kg, "INDEXED_AS_INDUCING", "citations", "first_year") == {
        ("ofloxacin", "tendinopathy"): (2, 1998)
    }


def test_medline_updates_replace_and_delete_earlier_records(build):
    files = {
        "m/pubmed25n0001.xml": xml(*(article(pmid, *PAIR) for pmid in (1, 2, 3))),
        "m/pubmed25n0002.xml": xml(article(2), "<DeleteCitation><PMID>3</PMID></DeleteCitation>"),
    }
    kg = build(files, m=source("medline", "m"))
    assert edges(kg, "INDEXED_AS_INDUCING", "pmids") == {("ofloxacin", "tendinopathy"): [1]}


def test_medline_dates_the_papers_of_other_sources(build):
    files = {"m.xml": xml(article(400)), "new.txt": relation("400")}
    kg = build(files, m=source("medline", "m.xml"), new=source("semrep", "new.txt"))
    assert edges(kg, "TREATS", "first_year") == {("aspirin", "pain"): 2001}


@pytest.mark.parametrize(
    ("kind", "content", "message"),
    [
        ("medline", xml(article(1, *PAIR))[:-40], "not whole XML"),
        ("medline", "<html></html>", "no MEDLINE citations"),
        ("semrep", "a,b\n1,2\n", "no SemRep relations"),
    ],
    ids=["truncated", "other xml", "not semrep"],
)
def test_the_wrong_file_is_named(build, kind, content, message):
    with pytest.raises(RefreshError, match=f"f.xml.*{message}"):
        build({"f.xml": content}, s=source(kind, "f.xml"))

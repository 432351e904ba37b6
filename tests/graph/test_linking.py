import pytest
from hypothesis import given
from hypothesis import strategies as st

from confoundry import names, sql
from confoundry.errors import ConceptError
from tests.workspaces import edges, nodes, source


def key(text):
    return sql.scalar(sql.connect(), f"SELECT {names.name_key('$1')}", [text])


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Gastrointestinal HAEMORRHAGE", "gastrointestinal  hemorrhage"),
        ("Crohn's disease", "Crohn disease"),
        ("Ménière", "Meniere"),
        ("Oedema; diarrhoea", "edema, diarrhea"),
        ("Gynaecomastia", "gynecomastia"),
    ],
)
def test_spellings_of_one_name_share_a_key(one, other):
    assert key(one) == key(other)


@pytest.mark.parametrize(
    ("one", "other"), [("CD4+", "CD4"), ("AE1", "E1"), ("IL-1 2", "IL-12"), ("TNF-δ", "TNF-β")]
)
def test_different_names_do_not(one, other):
    assert key(one) != key(other)


@given(st.text("abcXYZ 12-,'", max_size=20))
def test_case_and_padding_never_matter(text):
    assert key(f" {text.upper()}\t") == key(text.lower())


def atom(id, name, sab="MSH", tty="ET", code="NOCODE", preferred=False, language="ENG"):
    status = "P|L|PF|S|Y" if preferred else "S|L|VO|S|N"
    return f"{id}|{language}|{status}|A||||{sab}|{tty}|{code}|{name}|0|N||\n"


def related(one, other):
    return f"{one}|A|CUI|RO|{other}|A|CUI|x|R||RXNORM|RXNORM|||N||\n"


def claims(*subjects):
    return "subject_id,subject,predicate,object\n" + "".join(f"{s},CAUSES,Z\n" for s in subjects)


UMLS = {
    "u/MRCONSO.RRF": atom("C0000001", "Liver Failure", "MSH", "MH", "D1", preferred=True)
    + atom("C0000001", "Hepatic failure", "SNOMEDCT_US", "PT", "123")
    + atom("C0000001", "Leberversagen", language="GER")
    + atom("C0000002", "Narrower entry", "MSH", "ET", "D1", preferred=True)
    + atom("C0000003", "Common cold", preferred=True)
    + atom("C0000003", "Cold")
    + atom("C0000004", "Cold temperature", preferred=True)
    + atom("C0000004", "Cold")
    + atom("C0000005", "ibuprofen", "RXNORM", "IN", "5640", preferred=True)
    + atom("C0000006", "Advil", "RXNORM", "BN", "153010", preferred=True),
    "u/MRSTY.RRF": "C0000001|T047|B|Disease or Syndrome|AT||\n"
    "C0000005|T121|A|Pharmacologic Substance|AT||\n",
    "u/MRREL.RRF": related("C0000005", "C0000006"),
    "u/MRCUI.RRF": "C0000099|2010AA|SY|||C0000001|Y|\nC0000098|2010AA|RB|||C0000001|Y|\n",
}


def test_umls_links_by_cui_code_synonym_and_retirement(build):
    same = ("C0000001,x", "c0000099,y", "SNOMEDCT_US:123,w", "MESH:D1,v", ",HEPATIC FAILURE")
    rows = claims(*same, "C0000098,Narrow old", ",Cold", ",Advil")
    kg = build(UMLS | {"t.csv": rows}, u=source("umls", "u"), t=source("triples", "t.csv"))
    assert edges(kg, "CAUSES", "mentions") == {
        ("liver failure", "z"): len(same),
        ("narrow old", "z"): 1,
        ("cold", "z"): 1,
        ("ibuprofen", "z"): 1,
    }
    assert set(nodes(kg)) == {"C0000001", "C0000098", "NAME:cold", "C0000005", "NAME:z"}
    for text in ("C0000001", "snomed:123", "123", "hepatic FAILURE", "C0000099"):
        assert list(kg.search(text).iloc[0]) == ["C0000001", "Liver Failure", "disorder"]


def test_rxnorm_rolls_products_brands_and_salts_up_to_ingredients(build):
    atoms = [
        (1, "IN", "alphamine"),
        (2, "IN", "betazole"),
        (3, "PIN", "alphamine xinafoate"),
        (4, "SCDC", "alphamine 5 MG"),
        (5, "SCDC", "betazole 1 MG"),
        (6, "SCD", "alphamine 5 MG / betazole 1 MG Oral Tablet"),
        (7, "BN", "Brandix"),
        (8, "IN", "gammium citrate"),
    ]
    files = {
        "r/RXNCONSO.RRF": "".join(
            f"{n}|ENG||||||{n}||||RXNORM|{t}|{n}|{s}||N|4096|\n" for n, t, s in atoms
        ),
        "r/RXNREL.RRF": "".join(
            related(*pair) for pair in [(3, 1), (1, 4), (2, 5), (6, 4), (5, 6), (7, 2)]
        ),
        "t.csv": claims("RXNORM:6,tablet", ",Alphamine Xinafoate", ",BRANDIX", ",gammium citrate"),
    }
    kg = build(files, r=source("rxnorm", "r"), t=source("triples", "t.csv"))
    assert edges(kg, "CAUSES", "mentions") == {
        ("alphamine", "z"): 2,
        ("betazole", "z"): 2,
        ("gammium citrate", "z"): 1,
    }


def test_distinct_things_are_never_merged(build):
    files = {
        "a.csv": claims(
            "RXNORM:123,Drug", "SNOMED:123,Finding", "C0000001,Cold", "C0000002,Cold", "1,First"
        ),
        "b.csv": claims("1,Second", ",Findings"),
    }
    kg = build(files, a=source("triples", "a.csv"), b=source("triples", "b.csv"))
    assert len(nodes(kg)) == 8
    with pytest.raises(
        ConceptError, match=r"could be 2 concepts: Cold \(C0000001\); Cold \(C0000002\)"
    ):
        kg.evidence("cold", "z")


def test_the_order_and_names_of_sources_change_nothing(build):
    files = UMLS | {
        "a.csv": claims(",aspirin", ",Hepatic failure", "DB00001,Lepirudin"),
        "b.csv": claims("RXNORM:1191,Aspirin", ",LEPIRUDIN", ",Refludan"),
        "c.csv": "id,name\nDB00001,Lepirudin\nDB00001,Refludan\nDB00945,ASPIRIN\n",
    }
    sources = [
        source("umls", "u"),
        source("triples", "a.csv"),
        source("triples", "b.csv"),
        source("terms", "c.csv"),
    ]
    one, other = (
        build(files, **dict(zip("wxyz", each, strict=True))) for each in (sources, sources[::-1])
    )
    assert nodes(one) == nodes(other)
    assert set(nodes(one)) == {"RXNORM:1191", "C0000001", "DRUGBANK:DB00001", "NAME:z"}
    assert edges(one, "CAUSES", "citations") == edges(other, "CAUSES", "citations")


def test_counts_without_papers_are_not_added_across_sources(build):
    files = {f"{n}.csv": f"subject,predicate,object,count\na,TREATS,b,{n}\n" for n in (5, 7)}
    kg = build(files, x=source("triples", "5.csv"), y=source("triples", "7.csv"))
    assert edges(kg, "TREATS", "citations") == {("a", "b"): 7}


def test_status_shows_what_was_not_linked(build):
    rows = claims(",Hepatic failure", ",Oddity", ",Oddity")
    status = build(
        UMLS | {"t.csv": rows}, u=source("umls", "u"), t=source("triples", "t.csv")
    ).status()
    assert list(status.loc[1, ["terms", "terms_linked", "unlinked"]]) == [3, 1, ["Z", "Oddity"]]

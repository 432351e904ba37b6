"""PubMed XML. A paper indexed with X/adverse effects and Y/chemically induced says X induces Y."""

import logging
import re
from collections.abc import Iterator
from typing import IO, Any

import pyarrow as pa
from lxml import etree

from confoundry import sql, tables
from confoundry.errors import SourceError, one_line
from confoundry.loaders.load import Load
from confoundry.loaders.reading import files

log = logging.getLogger(__name__)

_CITATIONS = tables.Table(
    "citations", "pmid INTEGER, year SMALLINT, deleted BOOLEAN, drugs VARCHAR[], effects VARCHAR[]"
)
_HEADINGS = etree.XPath("MeshHeadingList/MeshHeading[QualifierName = $qualifier]/DescriptorName")


def run(load: Load) -> None:
    # NLM numbers its files in order of issue, and a later record replaces an earlier one.
    issued = sorted(files.require(load.files, r".*\.xml", "PubMed XML file"), key=lambda f: f.name)
    parsed = " UNION ALL ".join(
        f"SELECT *, {order} AS issue FROM {_CITATIONS.scan(load.parse_once([file], _parse))}"
        for order, file in enumerate(issued)
    )
    load.db.execute(
        f"""
        CREATE VIEW issued AS {parsed};
        CREATE VIEW citations AS
        FROM issued SEMI JOIN (SELECT pmid, max(issue) AS issue FROM issued GROUP BY pmid)
            USING (pmid, issue)
        ANTI JOIN (FROM issued WHERE deleted) USING (pmid, issue);
        CREATE TEMP TABLE pairs AS
        SELECT DISTINCT pmid, year, drug, effect
        FROM (FROM citations WHERE len(drugs) > 0), unnest(drugs) d(drug), unnest(effects) e(effect)
        """
    )
    current = load.write(tables.PAPERS, "SELECT pmid, year FROM citations")
    load.skip(load.account.kept - current, "replaced or deleted by a later file")
    load.write(
        tables.PREDICATIONS,
        """SELECT drug AS subject, 'INDEXED_AS_INDUCING' AS predicate, effect AS object, pmid, year,
                  1 AS mentions FROM pairs""",
    )
    load.write(
        tables.TERMS,
        """SELECT term, 'MESH' AS system, nullif(split_part(term, '|', 1), '') AS code,
                  split_part(term, '|', 2) AS name, min(kind) AS kind, count(*) AS uses
           FROM (SELECT drug AS term, 'drug' AS kind FROM pairs
                 UNION ALL SELECT effect, 'disorder' FROM pairs) GROUP BY term""",
    )


def _parse(load: Load) -> None:
    (file,) = load.files
    log.info("Reading %s", file)
    with file.text() as xml:
        try:
            rows = list(_citations(xml))
        except etree.XMLSyntaxError as error:
            raise SourceError(
                f"{file} is not whole XML ({one_line(error)}). Fetch it again."
            ) from None
    if not rows:
        raise SourceError(f"{file} has no MEDLINE citations. Export them from PubMed as XML.")
    load.count_read(file, len(rows))
    load.db.register("citation_rows", pa.Table.from_pylist(rows))
    load.keep(
        "numbered",
        f"(SELECT *, {sql.literal(file)} AS file FROM citation_rows)",
        {"the PMID is not a number": "try_cast(pmid AS INTEGER) IS NULL"},
    )
    load.write(_CITATIONS, "FROM numbered")


def _records(xml: IO[str]) -> Iterator[Any]:
    tags = ("PubmedArticle", "DeleteCitation")
    parser = etree.XMLPullParser(tag=tags, resolve_entities=False, encoding="utf-8")
    while chunk := xml.read(1 << 18):
        parser.feed(chunk.encode())
        yield from (record for _, record in parser.read_events())
    parser.close()


def _citations(xml: IO[str]) -> Iterator[dict[str, object]]:
    for record in _records(xml):
        deleted = record.tag == "DeleteCitation"
        for citation in [record] if deleted else record.iterfind("MedlineCitation"):
            published = citation.find("Article/Journal/JournalIssue/PubDate")
            year = published is not None and re.search(r"\d{4}", " ".join(published.itertext()))
            effects = _headings(citation, "chemically induced")
            drugs = _headings(citation, "adverse effects") if effects else []
            # "Adverse effects" also qualifies surgery and devices. Drugs are in the chemical list.
            chemicals = (
                {name.text for name in citation.iterfind("ChemicalList/*/NameOfSubstance")}
                if drugs
                else set()
            )
            for pmid in citation.iterfind("PMID"):
                yield {
                    "pmid": pmid.text,
                    "year": int(year[0]) if year else None,
                    "deleted": deleted,
                    "drugs": [
                        d for d in drugs if not chemicals or d.partition("|")[2] in chemicals
                    ],
                    "effects": effects,
                }
        record.clear()


def _headings(citation: Any, qualifier: str) -> list[str]:
    return [
        f"{name.get('UI', '')}|{name.text}" for name in _HEADINGS(citation, qualifier=qualifier)
    ]

"""SIDER 4: side effects and indications mined from drug labels."""

from itertools import chain

from confoundry import names, sql, tables
from confoundry.loaders.load import Load
from confoundry.loaders.reading import delimited, files

_SIDE_EFFECTS = {"drug": 0, "level": 3, "cui": 4, "name": 5}
_INDICATIONS = {"drug": 0, "method": 2, "level": 4, "cui": 5, "name": 6}
# SIDER cuts names at the first space. That leaves a salt with its ingredient's name, as we want it,
# but leaves of other drugs only a word that means something else, or several things.
_FIRST_WORDS = f"""{names.NOT_A_DRUG_ALONE}
    arsenic bile cas choline glucose glycerol hepatitis methylene nitric nitrogen procaine salmon
    selenium vitamin"""
_WHOLE_NAME = f"""CASE
    WHEN regexp_full_match(lower(name), '{names.any_of(_FIRST_WORDS)}')
        THEN name || ' compound ' || ltrim(drug[5:], '0')
    WHEN name SIMILAR TO '[^ ]*[^p]ic' THEN name || ' acid' ELSE name END"""


def run(load: Load) -> None:
    files.require(load.files, r"meddra_all_(se|indications)\.tsv", "meddra_all_se.tsv")
    name_files = files.require(load.files, r"drug_names\.tsv", "drug_names.tsv")
    delimited.stage_bare(load, "drug_names", name_files, "\t", {"drug": 0, "name": 1})
    load.stage(
        "label_text",
        chain.from_iterable(
            delimited.read_bare(load, file, "\t", columns)
            for table, columns in (("se", _SIDE_EFFECTS), ("indications", _INDICATIONS))
            for file in files.named(load.files, rf"meddra_all_{table}\.tsv")
        ),
        list(_INDICATIONS),
    )
    load.keep(
        "labels",
        "label_text",
        {
            "the drug is not a STITCH id": r"NOT regexp_full_match(drug, 'CID\w\d+')",
            "the effect has no MedDRA concept": r"NOT regexp_full_match(cui, 'C\d{7}')",
        },
    )
    # Each lowest-level term is repeated as its preferred term, so only those are facts.
    kept = "level = 'PT' AND coalesce(method = 'NLP_indication', true)"
    load.skip(sql.count(load.db, "labels WHERE level <> 'PT'"), "a lowest-level term")
    load.skip(sql.count(load.db, f"labels WHERE level = 'PT' AND NOT ({kept})"), "only mentioned")
    load.db.execute(f"CREATE TEMP TABLE facts AS FROM labels WHERE {kept}")
    load.write(
        tables.DRUG_FACTS,
        """SELECT DISTINCT drug, if(method ISNULL, 'adverse_effect', 'indication') AS relation,
                  cui AS condition, 'on the label' AS evidence, 3 AS evidence_rank FROM facts""",
    )
    load.write(
        tables.TERMS,
        f"""
        SELECT drug AS term, 'STITCH' AS system, drug AS code, 'drug' AS kind,
               {_WHOLE_NAME} AS name, coalesce(uses, 0) AS uses
        FROM (SELECT drug, min(name) AS name FROM drug_names GROUP BY drug)
        FULL JOIN (SELECT drug, count(*) AS uses FROM facts GROUP BY drug) USING (drug)
        UNION ALL
        SELECT cui, 'UMLS', cui, 'disorder', min(name), count(*) FROM facts GROUP BY cui
        """,
    )
    load.write(
        tables.SYNONYMS, "SELECT DISTINCT cui AS term, name FROM labels SEMI JOIN facts USING (cui)"
    )

"""Published counts of concept pairs: HuDiNe, COHD, Finlayson et al., or a user's table."""

import logging
from collections.abc import Sequence

from confoundry import sql, tables
from confoundry.errors import SourceError
from confoundry.loaders import codes, user_terms
from confoundry.loaders.load import Load
from confoundry.loaders.reading import delimited, files
from confoundry.loaders.reading.files import File
from confoundry.loaders.reading.table import read_table, whole_number
from confoundry.loaders.semantic_types import kind_of
from confoundry.loaders.source import Columns

log = logging.getLogger(__name__)

_COUNTS = ("joint_count", "first_count", "second_count")
COLUMNS = Columns(_COUNTS, ("first", "second", "first_id", "second_id", "total"))
_HUDINE_PATIENTS = 13_039_018
_SHARE = ("frequency", "prevalence")


def run(load: Load) -> None:
    if found := files.named(load.files, r"allnet[35].*"):
        _read_hudine(load, found)
    elif found := files.named(load.files, r".*concept_pair_counts.*"):
        _read_cohd(load, _only(found))
    elif found := files.named(load.files, r"cofreqs_concepts.*"):
        _read_finlayson(load, _only(found))
    else:
        _read_user_table(load)
    a, first, second, total = (_count(name) for name in (*_COUNTS, "total"))
    unreadable = (f"({name} NOTNULL AND {_count(name)} ISNULL)" for name in (*_COUNTS, "total"))
    faults = {
        "a concept is blank or unknown": "subject ISNULL OR object ISNULL",
        "a count is not a whole number": " OR ".join(["joint_count ISNULL", *unreadable]),
        "the counts add up to more than the total": f"{first} + {second} - {a} > {total}",
    }
    load.keep("sound", "pair_text", faults)
    # COHD's counts are randomised, so a pair can exceed one of its concepts.
    if capped := sql.count(load.db, f"sound WHERE {a} > least({first}, {second})"):
        load.account.figures["joint counts lowered to a single count"] = capped
    load.write(
        tables.PAIR_COUNTS,
        f"""SELECT subject, object, least({a}, {first}, {second}) AS joint_count,
                   {first} AS first_count, {second} AS second_count, {total} AS total FROM sound""",
    )
    load.write(
        tables.TERMS,
        f"""SELECT DISTINCT ON (term) * FROM listed JOIN (
                SELECT term, count(*) AS uses FROM (
                    SELECT unnest([subject, object]) AS term
                    FROM {tables.PAIR_COUNTS.scan(load.folder)}) GROUP BY term) USING (term)
            ORDER BY ALL""",
    )


def _count(column: str) -> str:
    return f"{whole_number(f'{column}::VARCHAR')}::BIGINT"


def _only(found: Sequence[File]) -> File:
    if len(found) > 1:
        raise SourceError(
            f"{found[0]} and {found[1]} count different things, and cannot be added. List one of "
            "them in path, with the files that go with it."
        )
    return found[0]


def _read_hudine(load: Load, found: Sequence[File]) -> None:
    layout = ("one", "other", "first_count", "second_count", "joint_count")
    delimited.stage_bare(
        load, "published", found, "\t", {name: at for at, name in enumerate(layout)}
    )
    # Codes are stored as numbers in places, and always have their dot.
    load.db.execute(
        r"""CREATE TEMP TABLE coded AS
            SELECT 'ICD9CM' AS system, printed, count(*) AS uses,
                   regexp_replace(printed, '^(\d+)$', '\1.') AS code
            FROM (SELECT unnest([one, other]) AS printed FROM published) GROUP BY ALL"""
    )
    codes.resolve(load, "coded")
    load.db.execute(
        f"""
        CREATE VIEW listed AS
        SELECT printed AS term, system, usual_code AS code, kind FROM coded WHERE fault ISNULL;
        CREATE VIEW pair_text AS
        SELECT published.*, s.term AS subject, o.term AS object,
               {load.source.total or _HUDINE_PATIENTS} AS total
        FROM published LEFT JOIN listed s ON s.term = one LEFT JOIN listed o ON o.term = other
        """
    )


def _read_cohd(load: Load, pairs: File) -> None:
    singles = _only(files.require(load.files, r".*concept_counts.*", "COHD concept_counts file"))
    pair_columns = Columns(("concept_id1", "concept_id2", "count"), _SHARE)
    read_table(load, "published", pair_columns, [pairs], published=True)
    read_table(load, "singles", Columns(("concept_id", "count"), _SHARE), [singles], published=True)
    described = Columns(("concept_id", "concept_name", "domain_id"))
    read_table(
        load, "described", described, files.named(load.files, r"concepts\..*"), published=True
    )
    total, total_of_singles = (_cohd_total(load, rows) for rows in ("published", "singles"))
    total = load.source.total or total or _missing_total(pairs)
    comparable = abs((total_of_singles or total) / total - 1) < 0.01
    if not comparable:
        log.warning(
            "%s counts %s patients and %s counts %s, so the pairs are loaded untested. Use the two "
            "files of one COHD data set.",
            *(pairs, f"{total:,}", singles, f"{total_of_singles:,}"),
        )
    load.db.execute(
        f"""
        CREATE VIEW pair_text AS
        SELECT concept_id1 AS subject, concept_id2 AS object, p.count AS joint_count, p.file,
               s.count AS first_count, o.count AS second_count, {total} AS total
        FROM published p LEFT JOIN singles s ON s.concept_id = concept_id1 AND {comparable}
        LEFT JOIN singles o ON o.concept_id = concept_id2 AND {comparable};
        CREATE VIEW listed AS
        SELECT term, 'OMOP' AS system, term AS code, concept_name AS name,
               {kind_of("domain_id")} AS kind
        FROM (SELECT DISTINCT unnest([subject, object]) AS term FROM pair_text)
        LEFT JOIN described ON concept_id = term
        """
    )


def _cohd_total(load: Load, rows: str) -> int | None:
    share = "nullif(try_cast(coalesce(frequency, prevalence) AS DOUBLE), 0)"
    ratio = f"try_cast(count AS DOUBLE) / {share}"
    return sql.scalar(load.db, f"SELECT round(median({ratio}))::BIGINT FROM {rows}")


def _read_finlayson(load: Load, pairs: File) -> None:
    total = load.source.total or _missing_total(pairs)
    name = pairs.name.replace("cofreqs", "singlets")
    singles = [file for file in load.files if file.name == name]
    if not singles:
        raise SourceError(f"{pairs} needs {name} beside it. Add that file to this source.")
    cuis = files.require(load.files, r".*concept_id_to_cui.*", "2b_concept_ID_to_CUI.txt")
    delimited.stage_bare(
        load, "published", [pairs], "\t", {"subject": 0, "object": 1, "joint_count": 2}
    )
    delimited.stage_bare(load, "singles", singles, "\t", {"term": 0, "count": 1})
    delimited.stage_bare(load, "cuis", cuis, "\t", {"term": 0, "code": 1})
    strings = files.named(load.files, r".*concept_id_to_string.*")
    delimited.stage_bare(load, "strings", strings, "\t", {"term": 0, "name": 1})
    load.db.execute(
        f"""
        CREATE VIEW listed AS
        SELECT term, 'UMLS' AS system, code, name FROM cuis LEFT JOIN strings USING (term);
        CREATE VIEW pair_text AS
        SELECT if(subject IN (SELECT term FROM cuis), subject, NULL) AS subject,
               if(object IN (SELECT term FROM cuis), object, NULL) AS object, joint_count, p.file,
               s.count AS first_count, o.count AS second_count, {total} AS total
        FROM published p LEFT JOIN singles s ON s.term = p.subject
        LEFT JOIN singles o ON o.term = p.object
        """
    )


def _read_user_table(load: Load) -> None:
    header = read_table(load, "published", COLUMNS)
    for side in ("first", "second"):
        if not {side, f"{side}_id"} & set(header.found):
            raise header.missing(load.files[0], side)
    if "total" not in header.found and not load.source.total:
        _missing_total(load.files[0])
    sides = [
        user_terms.uses(load, "published", side, "NULL AS kind") for side in ("first", "second")
    ]
    subject, object = (
        f"if({user_terms.is_missing(side)}, NULL, {user_terms.term(side)})"
        for side in ("first", "second")
    )
    load.db.execute(
        f"""CREATE VIEW listed AS {" UNION ".join(sides)};
            CREATE VIEW pair_text AS
            SELECT * REPLACE (coalesce(total, {load.source.total or "NULL"}::VARCHAR) AS total),
                   {subject} AS subject, {object} AS object FROM published"""
    )


def _missing_total(file: File) -> int:
    raise SourceError(
        f"{file} does not say how many patients (or time bins) were counted. Give that number in "
        "confoundry.toml, such as total = 250000."
    )

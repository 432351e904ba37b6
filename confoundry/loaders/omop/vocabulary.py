"""The OMOP vocabulary: names, codes, ingredients and the hierarchy of conditions."""

from confoundry import names, sql, tables
from confoundry.loaders import people, typed_drugs
from confoundry.loaders.load import Load
from confoundry.loaders.omop import cdm

_AMOUNT = r"\d+(?: \d+)?"
# In a name key such as "24 hr metformin 500 mg tablet", what comes before the strength.
_SUBSTANCE = rf"^(?:{_AMOUNT} (?:hr|ml|actuat|day) )?(\pL.*?) {_AMOUNT} (?:mg|mcg|unt|meq)\b"


def read(load: Load) -> None:
    cdm.read(
        load,
        "concept",
        *("concept_id", "concept_name", "domain_id", "vocabulary_id"),
        *("concept_class_id", "concept_code"),
    )
    cdm.read(load, "concept_synonym", "concept_id", "concept_synonym_name")
    cdm.read(load, "concept_ancestor", "ancestor_concept_id", "descendant_concept_id")
    cdm.read(
        load,
        "concept_relationship",
        "concept_id_1",
        "concept_id_2",
        "relationship_id",
        optional=("invalid_reason",),
    )


def write(load: Load, patients: sql.Patients) -> None:
    """Write the clinical concepts, and any other that an event uses."""
    terms = (f"SELECT term FROM {t.scan(load.folder)}" for t in (tables.EVENTS, tables.MENTIONS))
    uses = f"SELECT term, count(*) AS uses FROM ({' UNION ALL '.join(terms)}) GROUP BY term"
    sql.bring(patients, load.db, "used", uses)
    load.db.execute(
        f"""
        CREATE TEMP TABLE known AS
        SELECT DISTINCT ON (term) term, concept_name AS name, concept_class_id AS class,
               CASE lower(domain_id) WHEN 'drug' THEN 'drug' WHEN 'condition' THEN 'disorder'
                    WHEN 'procedure' THEN 'procedure' END AS kind,
               concept_code NOTNULL AND concept_code <> 'OMOP generated' AND vocabulary_id NOTNULL
                   AS coded,
               if(coded, {names.system_key("vocabulary_id")}, 'OMOP') AS system,
               if(coded, concept_code, term) AS code, coalesce(uses, 0) AS uses
        FROM (SELECT *, {people.identifier("concept_id")} AS term FROM concept)
        FULL JOIN used USING (term)
        WHERE term <> '0' AND (kind NOTNULL OR uses NOTNULL)
        ORDER BY term, concept_name;

        CREATE VIEW lineage AS
        SELECT d.term, a.term AS ancestor, d.kind, a.kind AS ancestor_kind, a.class
        FROM concept_ancestor JOIN known d ON d.term = {people.identifier("descendant_concept_id")}
        JOIN known a ON a.term = {people.identifier("ancestor_concept_id")}
        """
    )
    load.write(tables.TERMS, "SELECT term, system, code, name, kind, uses FROM known")
    load.write(tables.CODES, "SELECT term, 'OMOP' AS system, term AS code FROM known WHERE coded")
    load.write(
        tables.SYNONYMS,
        r"""SELECT term, regexp_replace(concept_synonym_name,
                                        ' \((disorder|finding|procedure)\)$', '') AS name
            FROM concept_synonym JOIN known ON term = concept_id""",
    )
    load.write(
        tables.ANCESTORS,
        """SELECT term, ancestor FROM lineage SEMI JOIN used USING (term)
           WHERE kind <> 'drug' AND kind = ancestor_kind AND term <> ancestor""",
    )
    _write_parts(load)


def _write_parts(load: Load) -> None:
    load.db.execute(
        f"""
        CREATE TEMP TABLE stated_parts AS
        SELECT term, term AS part FROM known WHERE class = 'Ingredient'
        UNION SELECT term, ancestor FROM lineage
        WHERE class = 'Ingredient'
            AND term NOT IN (SELECT term FROM known WHERE class = 'Ingredient');

        -- Exports without concept_ancestor still name their products after the ingredients.
        CREATE TEMP TABLE named_parts AS
        WITH pieces AS (
            SELECT term,
                   {names.name_key("unnest(regexp_split_to_array(name, ' / |[{(]'))")} AS piece
            FROM known ANTI JOIN stated_parts USING (term) WHERE kind = 'drug' AND uses > 0
        ), substances AS (
            SELECT term, regexp_extract(piece, '{_SUBSTANCE}', 1) AS name FROM pieces
        )
        SELECT DISTINCT term, name FROM substances WHERE name <> ''
        """
    )
    typed_drugs.write_named_parts(load)
    load.write(
        tables.PARTS,
        """SELECT term, part, false AS weak FROM stated_parts
           UNION ALL SELECT source.term, standard.term, true FROM concept_relationship
           JOIN known source ON source.term = concept_id_1
           JOIN known standard ON standard.term = concept_id_2
           WHERE relationship_id = 'Maps to' AND invalid_reason ISNULL
               AND concept_id_1 <> concept_id_2""",
    )

"""OnSIDES: adverse effects read from drug labels, in the layouts of its versions 2 and 3."""

from confoundry import sql, tables
from confoundry.loaders.load import Load
from confoundry.loaders.reading import files
from confoundry.loaders.reading.table import read_table
from confoundry.loaders.source import Columns

_SECTIONS = {"BW": "boxed_warnings", "WP": "warnings_and_precautions", "AR": "adverse_reactions"}
_VERSION_2 = Columns(("ingredients_rxcuis", "ingredients_names", "pt_meddra_id", "pt_meddra_term"))
_VERSION_3 = {
    "product_adverse_effect": ("product_label_id", "label_section", "effect_meddra_id"),
    "product_to_rxnorm": ("label_id", "rxnorm_product_id"),
    "vocab_rxnorm_ingredient_to_product": ("ingredient_id", "product_id"),
    "vocab_rxnorm_ingredient": ("rxnorm_id", "rxnorm_name"),
    "vocab_meddra_adverse_effect": ("meddra_id", "meddra_name"),
}


def run(load: Load) -> None:
    version_3 = files.named(load.files, r"product_adverse_effect\.csv")
    effects = _read_version_3(load) if version_3 else _read_version_2(load)
    load.db.execute(f"CREATE TEMP TABLE effects AS SELECT DISTINCT * FROM ({effects})")
    load.write(
        tables.DRUG_FACTS,
        """SELECT 'RXNORM:' || rxcui AS drug, 'adverse_effect' AS relation,
                  'MEDDRA:' || meddra AS condition,
                  CASE section WHEN 'BW' THEN 'black box warning'
                               WHEN 'WP' THEN 'warnings and precautions'
                               ELSE 'on the label' END AS evidence,
                  CASE section WHEN 'BW' THEN 1 WHEN 'WP' THEN 2 ELSE 3 END AS evidence_rank
           FROM effects""",
    )
    # A few ingredients have only an OMOP extension id.
    load.write(
        tables.TERMS,
        """SELECT 'RXNORM:' || rxcui AS term, if(rxcui ^@ 'OMOP', 'RXNORMEXTENSION', 'RXNORM')
                      AS system, rxcui AS code, min(ingredient) AS name, 'drug' AS kind,
                  count(*) AS uses FROM effects GROUP BY rxcui
           UNION ALL SELECT 'MEDDRA:' || meddra, 'MEDDRA', meddra, min(effect), 'disorder', count(*)
           FROM effects GROUP BY meddra""",
    )


def _read_version_2(load: Load) -> str:
    files.require(load.files, rf"({'|'.join(_SECTIONS.values())})\.csv", "OnSIDES table")
    faults = {"an id is blank": "ingredients_rxcuis ISNULL OR pt_meddra_id ISNULL"}
    queries = []
    for section, table in _SECTIONS.items():
        found = files.named(load.files, rf"{table}\.csv")
        read_table(load, f"{table}_rows", _VERSION_2, found, published=True)
        load.keep(table, f"{table}_rows", faults)
        # A name may hold a comma itself, so names are used only when they pair up with the ids.
        queries.append(
            f"""SELECT trim(unnest(ids)) AS rxcui, trim(unnest(CASE
                           WHEN len(ids) = 1 THEN [ingredients_names]
                           WHEN len(ids) = len(names) THEN names END)) AS ingredient,
                       pt_meddra_id AS meddra, pt_meddra_term AS effect, '{section}' AS section
                FROM (SELECT *, split(ingredients_rxcuis, ',') AS ids,
                             split(ingredients_names, ',') AS names FROM {table})"""
        )
    return " UNION ALL ".join(queries)


def _read_version_3(load: Load) -> str:
    for table, columns in _VERSION_3.items():
        found = files.require(load.files, rf"{table}\.csv", f"{table}.csv")
        read_table(load, table, Columns(columns), found, published=True)
    load.db.execute(
        """CREATE TEMP TABLE label_ingredients AS
           SELECT DISTINCT label_id AS product_label_id, ingredient_id AS rxnorm_id
           FROM product_to_rxnorm
           JOIN vocab_rxnorm_ingredient_to_product ON product_id = rxnorm_product_id"""
    )
    placed = "product_label_id IN (SELECT product_label_id FROM label_ingredients)"
    unplaced = f"product_adverse_effect WHERE NOT {placed} OR effect_meddra_id ISNULL"
    load.skip(sql.count(load.db, unplaced), "no ingredient or no MedDRA term")
    return """
        SELECT rxnorm_id AS rxcui, rxnorm_name AS ingredient, effect_meddra_id AS meddra,
               meddra_name AS effect, label_section AS section
        FROM product_adverse_effect JOIN label_ingredients USING (product_label_id)
        LEFT JOIN vocab_rxnorm_ingredient USING (rxnorm_id)
        LEFT JOIN vocab_meddra_adverse_effect ON meddra_id = effect_meddra_id
        WHERE effect_meddra_id NOTNULL"""

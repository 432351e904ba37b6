"""Build a release's tables and its embedded graph from the sources' loads."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from confoundry import sql, tables
from confoundry.graph import embedded
from confoundry.graph.derive import (
    claims,
    concepts,
    cooccurrence,
    dictionary,
    drug_facts,
    linking,
    notes,
    patients,
    populations,
    record,
    reports,
)
from confoundry.graph.schema import GraphTables
from confoundry.spark.database import holding

log = logging.getLogger(__name__)


def build(
    loads: Mapping[str, Path],
    settings: Mapping[str, Any],
    engine: str | None,
    folder: Path,
    scratch: Path,
) -> dict[str, Any]:
    """Fill `folder`, and return a summary. A source's number is its place in `loads`."""
    sources = list(loads)
    graph = GraphTables(folder)
    kept_in = record.scratch_of(loads)
    with sql.connect(scratch) as db, holding(kept_in, db, engine) as clinical:
        db.execute("SET preserve_insertion_order = false")
        for table in tables.RECORD:
            home = clinical if table in tables.CLINICAL else db
            home.execute(f"CREATE VIEW {table.name} AS FROM {record.rows(table, loads)}")
        stated = {name: settings["populations"].get(name) for name in sources}
        populations.number(db, clinical, folder, stated)
        log.info("Linking concepts")
        linking.link(db)
        dictionary.write(db, folder, [sources.index(name) for name in settings["term_lists"]])
        notes.find(db, folder, loads)
        concepts.write(db, folder)
        linkage = concepts.linkage(db, sources)
        log.info("Counting claims")
        literature = claims.write(db, graph, sources)
        drug_facts.write(db, graph, sources)
        log.info("Counting reports")
        reports.write(db, graph, sources)
        log.info("Counting co-occurrences")
        notes.write(db, folder)
        patients.write(clinical, folder)
        patients.write_descendants(db, folder)
        concepts.write_nodes(db, clinical, graph)
        profile = patients.profile(clinical, folder)
        per = settings["cooccurrence_per"]
        if left_out := cooccurrence.write(db, clinical, graph, sources, per):
            log.warning(
                "The graph leaves out the %s rarest co-occurring pairs. `confoundry cooccurrence` "
                "still has them.",
                f"{left_out:,}",
            )
        counts = graph.counts(db)
    log.info("Building the graph")
    embedded.build(graph, folder.name)
    return {"linkage": linkage, "literature": literature, "patients": profile, "counts": counts}

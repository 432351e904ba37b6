"""Publishing and discovery patterns, on the workspace that benchmarks.literature left in FOLDER.

python -m benchmarks.neo4j FOLDER
"""

import shutil
import statistics
import sys
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path

from adbc_driver_postgresql import dbapi

import confoundry
from benchmarks.measure import options, report, run, timed
from confoundry import sql, tables
from confoundry.api.connection import Connection
from confoundry.api.questions import Questions
from confoundry.graph.neo4j import bulk_import, difference, publish
from confoundry.graph.neo4j.server import Neo4jEngine
from confoundry.graph.schema import GraphTables
from confoundry.workspace import servers
from confoundry.workspace.store import Release, Store
from tests import postgresql

_MERGED_ROWS = 500_000
# Malec et al.'s string-based search, as their paper describes it.
_MALEC = """
    SELECT concept, a.n * b.n AS score
    FROM (SELECT object AS concept, count(DISTINCT pmid) AS n FROM predication
          WHERE subject = $1 AND predicate = 'TREATS' GROUP BY 1) a
    JOIN (SELECT subject AS concept, count(DISTINCT pmid) AS n FROM predication
          WHERE object = $2 AND predicate = 'CAUSES' GROUP BY 1) b USING (concept)
    WHERE a.n * b.n > 1 ORDER BY score DESC"""

Pairs = dict[str, list[tuple[str, str]]]


def first_load(workspace: Path, graph: GraphTables, scratch: Path) -> None:
    bulk_import.prepare(scratch)
    files = bulk_import.write_files(sql.connect(), graph, scratch)
    peer = timed(partial(bulk_import.run, scratch, files))
    shutil.rmtree(scratch)
    ours = run(sys.executable, "-m", "confoundry", "neo4j", "start", "-w", workspace).seconds
    measured = f"{ours:.0f} s, {ours / peer:.2f}x the importer's {peer:.0f} s"
    report("first load, until the server answers", measured, "1.3x", ours <= 1.3 * peer)


def changed(graph: GraphTables, folder: Path) -> GraphTables:
    """The graph with 1% of its relationships removed, recounted or added, in equal parts."""
    db, new = sql.connect(), GraphTables(folder)
    shutil.copytree(graph.concepts, new.concepts)
    for name in graph.present():
        rows = f"(SELECT *, hash(subject, object) % 300 AS lot FROM {graph.scan(name)})"
        sql.append(
            db,
            new.relationships(name),
            f"""SELECT * EXCLUDE (lot) REPLACE (citations + (lot = 1)::INT AS citations)
                FROM {rows} WHERE lot > 0
                UNION ALL BY NAME FROM (
                    SELECT * EXCLUDE (lot) REPLACE (object AS subject, subject AS object)
                    FROM {rows} WHERE lot = 2) ANTI JOIN {graph.scan(name)} b USING (subject,
                        object)""",
        )
    return new


def small_change(store: Store, graph: GraphTables, scratch: Path) -> None:
    new, db = changed(graph, scratch / "changed"), sql.connect(scratch / "spill")
    with closing(Neo4jEngine(servers.local(store).address())) as server:
        marker = {"workspace": store.identity, "to_release": "benchmark", "done": 0}
        ours = timed(
            lambda: publish.publish(
                server, db, difference.steps(db, new, graph), marker, server.marker()
            )
        )
        sample = f"""SELECT subject, object, struct_pack(*COLUMNS(* EXCLUDE (subject, object)))
            AS values
                     FROM {new.scan("TREATS")} USING SAMPLE {_MERGED_ROWS} ROWS ORDER BY 1, 2"""
        rows = db.sql(sample).to_arrow_table()
        merge = """UNWIND $rows AS row MATCH (s:Concept {id: row.subject})
                   MATCH (o:Concept {id: row.object})
                       MERGE (s)-[r:TREATS]->(o) SET r += row.values"""
        batches = rows.to_batches(publish.BATCH_ROWS)
        part = timed(lambda: [server.write(merge, rows=each.to_pylist()) for each in batches])
    peer = part * sum(new.counts(db).values()) / len(rows)
    measured = (
        f"{ours:.0f} s, {peer / ours:.0f}x MERGE's {peer:,.0f} s, scaled from {len(rows):,} rows"
    )
    report("a 1% change over Bolt", measured, "10x", peer >= 10 * ours)
    shutil.rmtree(scratch)


def questions(graph: GraphTables) -> Pairs:
    """Typical pairs are drawn in proportion to their claims. Hubs have the most."""
    db, found = sql.connect(), {}
    for label, choice in (("typical", "hash(subject, object) LIMIT 60"), ("hubs", None)):
        sides = []
        for name, end in (("TREATS", "subject"), ("CAUSES", "object")):
            rest = f"ORDER BY {choice}" if choice else "GROUP BY 1 ORDER BY count(*) DESC LIMIT 10"
            sides.append(
                [i for (i,) in db.sql(f"SELECT {end} FROM {graph.scan(name)} {rest}").fetchall()]
            )
        found[label] = [(a, b) for a, b in zip(sides[0], sides[1][::-1], strict=True) if a != b]
    return found


def medians(ask: Callable[[str, str], object], pairs: Pairs) -> dict[str, float]:
    """Milliseconds, on the second time round."""
    for _ in range(2):
        found = {
            k: 1000 * statistics.median(timed(partial(ask, *pair)) for pair in v)
            for k, v in pairs.items()
        }
    return found


def malec_medians(release: Release, pairs: Pairs) -> dict[str, float]:
    """The table holds only the two predicates that the query reads, which favours it."""
    rows = sql.connect().sql(
        f"""SELECT subject, predicate, object, pmid
            FROM {tables.PREDICATIONS.scan(*release.loads.values())}
            WHERE predicate IN ('TREATS', 'CAUSES')"""
    )
    with (
        postgresql.server() as url,
        dbapi.connect(url, autocommit=True) as db,
        db.cursor() as cursor,
    ):
        cursor.adbc_ingest("predication", rows.to_arrow_reader())
        for end in ("subject", "object"):
            cursor.executescript(f"CREATE INDEX ON predication ({end}, predicate)")
        cursor.executescript("ANALYZE predication")
        return medians(lambda *pair: cursor.execute(_MALEC, pair).fetchall(), pairs)


def patterns(asked: Questions, where: str, pairs: Pairs, peer: dict[str, float]) -> None:
    with asked:
        for label, ours in medians(partial(asked.confounders, search="exact"), pairs).items():
            most = 20 if label == "typical" else 200
            job, ratio = f"confounders, {where}, {label}", peer[label] / ours
            report(job, f"median {ours:.0f} ms", f"{most} ms", ours <= most)
            report(job, f"{ratio:.1f}x PostgreSQL's {peer[label]:.0f} ms", "10x", ratio >= 10)


def main() -> None:
    folder = options(__doc__).folder
    workspace, scratch = folder / "literature", folder / "scratch"
    store = Store.of(workspace)
    graph = GraphTables(store.current().folder)
    pairs = questions(graph)
    peer = malec_medians(store.current(), pairs)
    patterns(confoundry.open(workspace), "embedded", pairs, peer)
    try:
        first_load(workspace, graph, scratch)
        patterns(confoundry.open(workspace), "Neo4j", pairs, peer)
        patterns(Connection(servers.local(store).address()), "a bare connection", pairs, peer)
        small_change(store, graph, scratch)
    finally:
        servers.stop_local(store)
        shutil.rmtree(servers.local(store).home, ignore_errors=True)


if __name__ == "__main__":
    main()

"""Run a discovery pattern and rank what it finds by the product of its arms' support.

A pattern is a `.cypher` file that returns `id` and `name` and, for each arm, `ARM_claim` as
[subject, predicate, object] and `ARM_citations`. Alternative predicates are joined by "|".
"""

import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from confoundry import sql, tables
from confoundry.analysis.structure import arrows
from confoundry.errors import GraphError, QuestionError, suggest
from confoundry.graph.derive.claims import support
from confoundry.queries import concepts
from confoundry.queries.concepts import Selection
from confoundry.queries.context import Context, among
from confoundry.queries.structure import rulings
from confoundry.queries.structure.knowledge import Knowledge, check_distinct
from confoundry.queries.years import check_years

_BUILT_IN = Path(__file__).parent / "discovery"
_ARM = re.compile(r"\[(\w+)\.id, '([A-Z_|]+)', (\w+)\.id\] AS (\w+)_claim")
# One citation on each arm is as likely to be as many reading errors.
_WEAKEST_SCORE = 2

Row = dict[str, Any]


def available(context: Context) -> pd.DataFrame:
    """Each pattern's name, where it is from, and its first comment."""
    rows = []
    for name, path in _files(context).items():
        comment = re.match(r"\s*//\s*(.*)", _text(path))
        source = "built in" if path.parent == _BUILT_IN else "workspace"
        rows.append((name, source, comment[1].strip() if comment else ""))
    return pd.DataFrame(rows, columns=["name", "source", "finds"])


def discover(
    context: Context, pattern: str, drug: Selection, outcome: Selection, until: int | None = None
) -> pd.DataFrame:
    """Where a concept has several paths, the best stands. Rows with no arms come as they are."""
    check_distinct(drug, outcome)
    check_years(context, until)
    text, paths = _run(context, pattern, drug, outcome)
    arms = [name.removesuffix("_claim") for name in paths if name.endswith("_claim")]
    if not arms and until is None:
        return paths
    counts = [f"{arm}_citations" for arm in arms]
    if not arms or not {"id", "name", *counts} <= set(paths) or not _has_claims(paths, arms):
        raise QuestionError(
            f"To be ranked or cut at a year, {pattern!r} must return id, name and, for each arm, "
            "ARM_claim as [subject id, predicate, object id] and ARM_citations."
        )
    # A label has no citations, and counts as one.
    paths[counts] = paths[counts].fillna(1)
    ruled = rulings.read(context)
    rows = [
        dict(zip(paths, row, strict=True))
        for row in zip(*(paths[c].tolist() for c in paths), strict=True)
    ]
    rows = [row for row in rows if not any(ruled.rejects_claim(*row[f"{a}_claim"]) for a in arms)]
    if rows and (until is not None or len(drug.ids) + len(outcome.ids) > 2):
        for arm in arms:
            _recount(context, rows, arm, [drug, outcome], until)
    if any(each.accepted for each in ruled):
        rows += _accepted_paths(Knowledge(context, [drug, outcome], until), text, drug, outcome)

    synonyms = concepts.synonyms_of(context, (drug, outcome), [row["name"] for row in rows])
    best: dict[str, Row] = {}
    for row in rows:
        row["score"] = math.prod(row[count] for count in counts)
        vouched = row.get("accepted") or any(
            row[f"{arm}_claim"][1] in tables.RELATIONS.values() for arm in arms
        )
        if row["score"] >= (1 if vouched else _WEAKEST_SCORE) and row["name"] not in synonyms:
            best[row["id"]] = max(best.get(row["id"], row), row, key=lambda each: each["score"])
    others = [
        name
        for name in paths
        if name not in ("id", "name", "score") and not name.endswith("_claim")
    ]
    ranked = sorted(best.values(), key=lambda row: (-row["score"], row["id"]))
    found = pd.DataFrame(ranked, columns=["id", "name", "score", *others])
    return found.astype({"id": "str", "name": "str"} | dict.fromkeys(["score", *counts], "int64"))


def _files(context: Context) -> dict[str, Path]:
    files = {path.stem: path for path in sorted(_BUILT_IN.glob("*.cypher"))}
    for path in sorted((context.home / "patterns").glob("*")) if context.home else ():
        if path.suffix.lower() == ".cypher" and not path.name.startswith("."):
            # It may not stand in for a built-in pattern, on which other commands rely.
            files[f"my-{key}" if (key := _key(path.stem)) in files else key] = path
    return files


def _key(name: str) -> str:
    return re.sub(r"[\s_]+", "-", name.strip().lower().removesuffix(".cypher"))


def _text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise QuestionError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def _run(
    context: Context, name: str, drug: Selection, outcome: Selection
) -> tuple[str, pd.DataFrame]:
    files = _files(context)
    if not (path := files.get(_key(name))):
        raise QuestionError(f"There is no pattern {name!r}. {suggest(name, files)}")
    text = _text(path)
    code = re.sub(r"(?m)^\s*//.*", "", text)
    given = {"drug": drug.ids, "outcome": outcome.ids}
    try:
        return text, context.engine.run(text, {k: v for k, v in given.items() if f"${k}" in code})
    except GraphError as error:
        raise error if path.parent == _BUILT_IN else GraphError(f"{path}: {error}") from None


def _has_claims(paths: pd.DataFrame, arms: list[str]) -> bool:
    claims = (claim for arm in arms for claim in paths[f"{arm}_claim"])
    return all(isinstance(claim, list) and len(claim) == 3 for claim in claims)


def _recount(
    context: Context, rows: list[Row], arm: str, pair: list[Selection], until: int | None
) -> None:
    """Count one arm's papers again, since the graph counts single claims over all years."""
    db, first = context.db, {member: each.ids[0] for each in pair for member in each.ids}
    claims = [row[f"{arm}_claim"] for row in rows]
    keys = [f"{first.get(s, s)} {predicates} {first.get(o, o)}" for s, predicates, o in claims]
    named = {
        (key, *ends, predicate)
        for key, (s, predicates, o) in zip(keys, claims, strict=True)
        for predicate in predicates.split("|")
        for ends in ([(s, o), (o, s)] if predicate in arrows.UNDIRECTED else [(s, o)])
    }
    db.register("named", pd.DataFrame(named, columns=["key", "subject", "object", "predicate"]))
    numbered = db.sql(
        """SELECT key, predicate, s.concept AS subject, o.concept AS object FROM named n
           JOIN concepts s ON s.id = n.subject JOIN concepts o ON o.id = n.object"""
    ).df()
    db.register("claims", numbered)
    predicates = ", ".join(map(sql.literal, set(numbered["predicate"]))) or "NULL"
    evidence = f"""(FROM evidence WHERE predicate IN ({predicates})
                    AND subject {among(set(numbered["subject"]))}
                    AND object {among(set(numbered["object"]))}
                    AND {"true" if until is None else f"year <= {int(until)}"})
                   JOIN claims USING (predicate, subject, object)"""
    counted = support(evidence, "key, predicate")
    found = dict(db.sql(f"SELECT key, max(citations) FROM ({counted}) GROUP BY key").fetchall())
    for key, row in zip(keys, rows, strict=True):
        # A label has no papers to count.
        row[f"{arm}_citations"] = found.get(key, 0 if until else row[f"{arm}_citations"])


def _accepted_paths(
    knowledge: Knowledge, text: str, drug: Selection, outcome: Selection
) -> Iterator[Row]:
    """The paths that an accepted arrow completes. It counts as one citation.

    The graph does not hold such arrows, so this needs arms that join `c` to `d` or to `o`.
    """
    foci = {"d": drug.numbers[0], "o": outcome.numbers[0]}
    arms = _ARM.findall(text)
    if not arms or any({s, o} not in ({"c", "d"}, {"c", "o"}) for s, _, o, _ in arms):
        return
    counts, vouched = {}, set()
    for subject, listed, object, arm in arms:
        predicates = listed.split("|")
        focus = foci[object if subject == "c" else subject]
        claims = knowledge.touching([focus], predicates)
        cause, effect = arrows.ends(claims)
        into = (subject == "c") != (predicates[0] in arrows.BACKWARD)
        here, there = (effect, cause) if into else (cause, effect)
        claims = claims.assign(concept=there)[here == focus]
        counts[f"{arm}_citations"] = claims.groupby("concept")["citations"].max()
        vouched |= set(claims["concept"][claims["predicate"] == arrows.ACCEPTED])
    whole = pd.DataFrame(counts).dropna().astype(int)
    whole = whole.loc[sorted(vouched & set(whole.index) - set(foci.values()))]
    for row in whole.join(knowledge.concepts(whole.index)[["id", "name"]]).to_dict("records"):
        yield row | {"accepted": True}

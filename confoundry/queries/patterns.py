"""Run a discovery pattern and rank what it finds by the product of its arms' support.

A pattern is a `.cypher` file that returns `id` and `name` and, for each arm, `ARM_claim` as
[subject, predicate, object] and `ARM_citations`. Alternative predicates are joined by "|".

A workspace walks a built-in pattern's arms in its own index. Other patterns, and those asked
through a bare connection, run on the graph.
"""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from confoundry import sql, tables
from confoundry.analysis.structure import arrows
from confoundry.errors import GraphError, QuestionError, suggest
from confoundry.graph.derive.claims import support
from confoundry.queries import accepted, concepts, evidence, paths
from confoundry.queries.concepts import Selection
from confoundry.queries.context import Context
from confoundry.queries.structure import rulings
from confoundry.queries.structure.index import claim_index
from confoundry.queries.structure.knowledge import Knowledge, check_distinct
from confoundry.queries.years import check_years

_BUILT_IN = Path(__file__).parent / "discovery"
# One citation on each arm is as likely to be as many reading errors.
_WEAKEST_SCORE = 2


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
    files = _files(context)
    if not (path := files.get(_key(pattern))):
        raise QuestionError(f"There is no pattern {pattern!r}. {suggest(pattern, files)}")
    text, is_built_in = _text(path), path.parent == _BUILT_IN
    if is_built_in and context.folder:
        context.check_server()
        found = paths.from_index(claim_index(context), paths.arms_of(text), drug, outcome)
        arms = [arm.name for arm in paths.arms_of(text)]
    else:
        found = _run(context, path, drug, outcome)
        arms = [name.removesuffix("_claim") for name in found if name.endswith("_claim")]
        if not arms and until is None:
            return found
        found = _with_claims_apart(found, arms, pattern)

    ruled = rulings.read(context)
    found = _without_rejected(found, arms, ruled)
    if until is not None or len(drug.ids) + len(outcome.ids) > 2:
        fewest = paths.fewest_citations(arms) if is_built_in else 1
        for arm in arms:
            counts = _recounted(context, found, arm, [drug, outcome], until)
            found = found.assign(**{f"{arm}_citations": counts})[counts >= fewest]
    scored = _scored(found, arms)
    if any(each.accepted for each in ruled):
        knowledge = Knowledge(context, [drug, outcome], until)
        whole = accepted.paths(knowledge, paths.arms_of(text), drug, outcome)
        if len(whole):
            whole["score"] = _product(whole, [name for name in whole if "_citations" in name])
            scored = pd.concat([scored, whole[whole.columns.intersection(scored.columns)]])
    best = scored.sort_values(["score", "id"], ascending=[False, True]).drop_duplicates("id")
    synonyms = concepts.synonyms_of(context, (drug, outcome), best["name"].tolist())
    return best[~best["name"].isin(synonyms)].reset_index(drop=True)


def _without_rejected(found: pd.DataFrame, arms: list[str], ruled: rulings.Rulings) -> pd.DataFrame:
    for arm in arms if ruled else ():
        claims = zip(*(found[name].tolist() for name in paths.claim_columns(arm)), strict=True)
        found = found.loc[[not ruled.rejects_claim(*claim) for claim in claims]]
    return found


def _scored(found: pd.DataFrame, arms: list[str]) -> pd.DataFrame:
    """The paths that are strong enough, with their `score` and without their claims."""
    score = _product(found, [f"{arm}_citations" for arm in arms])
    labels = list(tables.RELATIONS.values())
    on_label = np.any([found[paths.claim_columns(arm)[1]].isin(labels) for arm in arms], axis=0)
    claims = {name for arm in arms for name in paths.claim_columns(arm)}
    columns = {"id": found["id"].array, "name": found["name"].array, "score": score}
    columns |= {name: found[name].array for name in found if name not in {*columns, *claims}}
    return pd.DataFrame(columns, copy=False)[score >= np.where(on_label, 1, _WEAKEST_SCORE)]


def _product(found: pd.DataFrame, counts: list[str]) -> np.ndarray:
    """In floating point, where absurd counts cannot wrap around to a negative score."""
    product = np.prod([found[name].to_numpy(float) for name in counts], axis=0)
    return np.minimum(product, 2.0**62).astype(np.int64)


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


def _run(context: Context, path: Path, drug: Selection, outcome: Selection) -> pd.DataFrame:
    text = _text(path)
    code = re.sub(r"(?m)^\s*//.*", "", text)
    given = {"drug": drug.ids, "outcome": outcome.ids}
    try:
        return context.engine.run(text, {k: v for k, v in given.items() if f"${k}" in code})
    except GraphError as error:
        raise error if path.parent == _BUILT_IN else GraphError(f"{path}: {error}") from None


def _with_claims_apart(found: pd.DataFrame, arms: list[str], pattern: str) -> pd.DataFrame:
    """What a pattern's Cypher returned, as paths."""
    counts = [f"{arm}_citations" for arm in arms]
    claims = (claim for arm in arms for claim in found[f"{arm}_claim"])
    has_claims = arms and all(isinstance(claim, list) and len(claim) == 3 for claim in claims)
    if not has_claims or not {"id", "name", *counts} <= set(found):
        raise QuestionError(
            f"To be ranked or cut at a year, {pattern!r} must return id, name and, for each arm, "
            "ARM_claim as [subject id, predicate, object id] and ARM_citations."
        )
    for arm in arms:
        columns = paths.claim_columns(arm)
        found[columns] = pd.DataFrame(
            found.pop(f"{arm}_claim").tolist(), columns=columns, dtype="str"
        )
    # A label has no citations, and counts as one.
    found[counts] = found[counts].fillna(1).astype("int64")
    return found.astype({"id": "str", "name": "str"})


def _recounted(
    context: Context, found: pd.DataFrame, arm: str, pair: list[Selection], until: int | None
) -> np.ndarray:
    """One arm's papers, counted again, since the graph counts single claims over all years."""
    if found.empty:
        return np.zeros(0, np.int64)
    db, first = context.db, {member: each.ids[0] for each in pair for member in each.ids}
    named = found[paths.claim_columns(arm)].set_axis(["subject", "predicates", "object"], axis=1)
    # Claims that differ only in a set's member share a key, and so count a paper once.
    ends = [named[end].map(lambda each: first.get(each, each)) for end in ("subject", "object")]
    keys = named.groupby([*ends, "predicates"], dropna=False).ngroup()
    db.register("named", named.assign(key=keys))
    numbered = db.execute(
        f"""WITH listed AS (
                SELECT key, subject, object, unnest(split(predicates, '|')) AS predicate FROM named
            ), either_way AS (
                FROM listed UNION SELECT key, object, subject, predicate FROM listed
                WHERE predicate IN {sql.literals(arrows.UNDIRECTED)})
            SELECT key, predicate, s.concept AS subject, o.concept AS object FROM either_way n
            JOIN concepts s ON s.id = n.subject JOIN concepts o ON o.id = n.object"""
    ).df()
    db.register("claims", numbered)
    subjects, predicates, objects = (set(numbered[c]) for c in ("subject", "predicate", "object"))
    rows = evidence.rows(subjects, predicates, objects, until)
    counted = support(f"{rows} JOIN claims USING (predicate, subject, object)", "key, predicate")
    papers = dict(
        db.execute(f"SELECT key, max(citations) FROM ({counted}) GROUP BY key").fetchall()
    )
    # A label has no papers to count.
    return keys.map(papers).fillna(0 if until else found[f"{arm}_citations"]).to_numpy(np.int64)

"""An expert's rulings on arrows, from the workspace's `rulings.csv`."""

import hashlib
import json
import logging
import re
from dataclasses import astuple, dataclass, replace
from functools import cache, cached_property
from itertools import compress, product
from pathlib import Path

import numpy as np
import pandas as pd

from confoundry.analysis.structure import arrows
from confoundry.analysis.structure.cycles import closing_arrows
from confoundry.errors import ConceptError, ConfigError, suggest
from confoundry.queries import concepts
from confoundry.queries.cache import stored
from confoundry.queries.concepts import Selection
from confoundry.queries.context import Context
from confoundry.queries.structure.claims import claim_frame
from confoundry.queries.structure.index import claim_index

log = logging.getLogger(__name__)

_FILE = re.compile(r"rulings(\.csv)?\.(csv|tsv|txt|xlsx|xls|ods)", re.I)
_VERBS = {"accept": "accepted", "reject": "rejected", "reverse": "reversed"}
_PREDICATES = [name for name in arrows.FORWARD | arrows.BACKWARD if name != arrows.ACCEPTED]


@dataclass(frozen=True)
class Ruling:
    """One arrow, by concept number and by id. Reversing an arrow is two of these."""

    cause: int
    effect: int
    cause_id: str
    effect_id: str
    accepted: bool
    reason: str
    claimed: bool = True


class Rulings(list[Ruling]):
    @cached_property
    def _rejected(self) -> set[tuple[str, str]]:
        return {(each.cause_id, each.effect_id) for each in self if not each.accepted}

    def rejects_claim(self, subject: str, predicates: str, object: str) -> bool:
        """`rejects` for one claim, by ids. Of alternative predicates, the first counts."""
        predicate = predicates.partition("|")[0]
        forward = predicate in arrows.FORWARD or predicate in arrows.UNDIRECTED
        backward = predicate in arrows.BACKWARD or predicate in arrows.UNDIRECTED
        return (forward and (subject, object) in self._rejected) or (
            backward and (object, subject) in self._rejected
        )

    def verdict(self, subject: Selection, predicate: str, object: Selection) -> str | None:
        """What was ruled of the arrow that a claim draws, and why."""
        causes, effects = (object, subject) if predicate in arrows.BACKWARD else (subject, object)
        said = [
            f"{'accepted' if each.accepted else 'rejected'}: {each.reason}"
            for each in self
            if predicate in _PREDICATES
            and each.cause_id in causes.ids
            and each.effect_id in effects.ids
        ]
        return "; ".join(dict.fromkeys(said)) or None

    def rejects(self, claims: pd.DataFrame) -> np.ndarray:
        """The claims that draw a rejected arrow, and mere associations between its two ends."""
        refused = [(each.cause, each.effect) for each in self if not each.accepted]
        known = arrows.keys(*np.array(refused, np.int64).reshape(-1, 2).T)
        cause, effect = arrows.ends(claims)
        undirected = claims["predicate"].isin(arrows.UNDIRECTED).to_numpy()
        bearing = claims["predicate"].isin([*_PREDICATES, *arrows.UNDIRECTED]).to_numpy()
        drawn = np.isin(arrows.keys(cause, effect), known)
        return bearing & drawn | undirected & np.isin(arrows.keys(effect, cause), known)

    def apply(self, claims: pd.DataFrame, numbers: set[int], *, both_ends: bool) -> pd.DataFrame:
        """Without what is rejected, and with the accepted arrows that touch `numbers`."""
        if not self:
            return claims
        added = [
            (each.cause, arrows.ACCEPTED, each.effect, 1, 0)
            for each in self
            if each.accepted and (each.cause in numbers) + (each.effect in numbers) > both_ends
        ]
        return pd.concat([claims[~self.rejects(claims)], claim_frame(added)], ignore_index=True)


def read(context: Context) -> Rulings:
    """The file is read at each question, so an edit needs no refresh."""
    if not context.home:
        return Rulings()
    paths = sorted(path for path in context.home.iterdir() if _FILE.fullmatch(path.name))
    if len(paths) > 1:
        raise ConfigError(f"{paths[0]} and {paths[1].name} both hold rulings. Keep one of them.")
    if not paths or not (content := paths[0].read_bytes()).strip():
        return Rulings()

    def write(folder: Path) -> None:
        rows = list(map(astuple, _resolve(context, paths[0])))
        (folder / "rulings.json").write_text(json.dumps(rows))

    settings = hashlib.sha256(content).hexdigest(), dict(context.concept_sets)
    folder = stored(context, "rulings", settings, write)
    found = Rulings(Ruling(*row) for row in json.loads((folder / "rulings.json").read_text()))
    if idle := [each.reason for each in found if not each.accepted and not each.claimed]:
        _warn_once(folder, paths[0], idle[0])
    return found


@cache
def _warn_once(version: Path, path: Path, reason: str) -> None:
    log.warning(
        "%s rejects an arrow that no source claims (%r). Check its predicate and direction with "
        "`confoundry rulings` and `confoundry evidence`.",
        path,
        reason,
    )


def _resolve(context: Context, path: Path) -> list[Ruling]:
    from confoundry.loaders.reading.frames import read_frame

    found: dict[tuple[int, int], Ruling] = {}
    rows = read_frame(path, ("subject", "object", "ruling", "reason"), ("predicate",))
    for row in rows.to_dict("records"):
        try:
            for ruling in _rulings_of(context, **row):
                if (
                    found.setdefault((ruling.cause, ruling.effect), ruling).accepted
                    != ruling.accepted
                ):
                    raise ConfigError("An earlier row says the opposite. Remove one of them.")
        except (ConceptError, ConfigError) as error:
            raise ConfigError(
                f"{path}, the ruling on {row['subject']!r} and {row['object']!r}: {error}"
            ) from None
    accepted = [arrow for arrow, ruling in found.items() if ruling.accepted]
    for arrow in compress(accepted, closing_arrows(accepted)):
        raise ConfigError(
            f"{path} accepts arrows in both directions, or round a cycle, between "
            f"{found[arrow].cause_id} and {found[arrow].effect_id}. Keep those that come first in "
            "time."
        )
    claims = claim_index(context).among(
        sorted({end for arrow in found for end in arrow}), _PREDICATES
    )
    drawn = set(zip(*arrows.ends(claims), strict=True))
    # A row about concept sets has done its work if any of its arrows was claimed.
    working = {ruling.reason for arrow, ruling in found.items() if arrow in drawn}
    return [replace(ruling, claimed=ruling.reason in working) for ruling in found.values()]


def _rulings_of(context: Context, predicate: str | None, **row: str) -> list[Ruling]:
    if blank := [name for name, value in row.items() if not value]:
        raise ConfigError(f"The {blank[0]} is blank. Fill it in.")
    verb = next((k for k, v in _VERBS.items() if row["ruling"].lower() in (k, v)), None)
    if not verb:
        raise ConfigError(f"It cannot be {row['ruling']!r}. {suggest(row['ruling'], _VERBS)}")
    predicate = "_".join((predicate or "CAUSES").upper().split())
    if predicate not in _PREDICATES:
        raise ConfigError(f"{predicate} draws no arrow. {suggest(predicate, _PREDICATES)}")
    ends = [concepts.select(context, row[end]) for end in ("subject", "object")]
    if set(ends[0].ids) & set(ends[1].ids):
        raise ConfigError("Both ends are the same concept. Name two things.")
    causes, effects = (
        list(zip(end.numbers, end.ids, strict=True))
        for end in (ends[::-1] if predicate in arrows.BACKWARD else ends)
    )
    made = []
    for (cause, cause_id), (effect, effect_id) in product(causes, effects):
        made.append(Ruling(cause, effect, cause_id, effect_id, verb == "accept", row["reason"]))
        if verb == "reverse":
            made.append(Ruling(effect, cause, effect_id, cause_id, True, row["reason"]))
    return made

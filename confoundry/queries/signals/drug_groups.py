"""Which drugs belong together, as rows of `drug` and `family`."""

import os

import pandas as pd

from confoundry.queries import release
from confoundry.queries.context import Context
from confoundry.queries.signals import listed_pairs

_ACTS_ON = ("INHIBITS", "STIMULATES", "INTERACTS_WITH")


def from_file(context: Context, path: str | os.PathLike[str]) -> pd.DataFrame:
    from confoundry.loaders.reading.frames import read_frame

    rows = read_frame(path, ["drug", "family"]).dropna()
    drugs = listed_pairs.resolved(context, {name: [name] for name in rows["drug"]}, path, "drugs")
    family = pd.factorize(rows["family"].str.casefold())[0]
    found = {
        (number, group)
        for name, group in zip(rows["drug"], family, strict=True)
        for number in (drugs[name].numbers if name in drugs else ())
    }
    return pd.DataFrame(sorted(found), columns=["drug", "family"], dtype=int)


def by_indication(context: Context) -> pd.DataFrame:
    return _sharing(context, ["INDICATED_FOR"], "true")


def by_target(context: Context) -> pd.DataFrame:
    """The genes and proteins that the literature says a drug acts on."""
    return _sharing(context, list(_ACTS_ON), "kind = 'gene'")


def by_class(context: Context) -> pd.DataFrame:
    return _sharing(context, ["ISA"], "NOT generic")


def _sharing(context: Context, relationships: list[str], condition: str) -> pd.DataFrame:
    rows = " UNION ".join(
        f"SELECT drug, outcome FROM {release.edges(context, r)}" for r in relationships
    )
    return context.db.sql(
        f"""SELECT DISTINCT drug, outcome AS family FROM ({rows})
            WHERE drug IN (SELECT concept FROM concepts WHERE kind = 'drug')
                AND outcome IN (SELECT concept FROM concepts WHERE {condition}) ORDER BY ALL"""
    ).df()

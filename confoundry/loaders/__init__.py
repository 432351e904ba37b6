"""One module per kind of source: files in, the record's tables out."""

from collections.abc import Callable
from dataclasses import dataclass

from confoundry.loaders import (
    cooccurrence,
    drug_knowledge,
    events,
    faers,
    medline,
    notes,
    omop,
    onsides,
    rrf,
    semmeddb,
    semrep,
    sider,
    terms,
    triples,
)
from confoundry.loaders.load import Load
from confoundry.loaders.source import Columns


@dataclass(frozen=True)
class Loader:
    """`options` are the configuration keys of this kind alone. A user's table has `columns`."""

    run: Callable[[Load], None]
    options: tuple[str, ...] = ()
    columns: Columns | None = None


_PATIENTS = ("population", "date_format")

LOADERS = {
    "semmeddb": Loader(semmeddb.run),
    "semrep": Loader(semrep.run),
    "medline": Loader(medline.run),
    "triples": Loader(triples.run, columns=triples.COLUMNS),
    "umls": Loader(rrf.run_umls),
    "rxnorm": Loader(rrf.run_rxnorm),
    "terms": Loader(terms.run, columns=terms.COLUMNS),
    "faers": Loader(faers.run, ("quarters",)),
    "drug-knowledge": Loader(
        drug_knowledge.run, ("relation", "evidence_levels", "date_format"), drug_knowledge.COLUMNS
    ),
    "sider": Loader(sider.run),
    "onsides": Loader(onsides.run),
    "omop": Loader(omop.run, (*_PATIENTS, "encoding", "schema", "engine", "scratch")),
    "events": Loader(events.run, (*_PATIENTS, "system", "domain", "join"), events.COLUMNS),
    "notes": Loader(notes.run, (*_PATIENTS, "system", "join", "file_pattern"), notes.COLUMNS),
    "cooccurrence": Loader(cooccurrence.run, ("total",), cooccurrence.COLUMNS),
}

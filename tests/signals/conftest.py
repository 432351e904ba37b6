import numpy as np
import pytest

from confoundry.analysis.embeddings import mower
from confoundry.analysis.evaluation import classifiers
from confoundry.simulation.clinic import Clinic
from tests.signals.sources import FAERS, Report, faers
from tests.workspaces import source, write


@pytest.fixture(autouse=True)
def brief_training(monkeypatch):
    monkeypatch.setattr(mower, "FEWEST_TOKENS_SEEN", 1_000_000)
    monkeypatch.setattr(classifiers, "TREES", 50)


@pytest.fixture(scope="session")
def clinic(tmp_path_factory):
    """A workspace with every kind of source, and its true effects by name.

    Each true effect has four reports and three papers. So have as many false pairs.
    """
    world, folder = Clinic(patients=4_000), tmp_path_factory.mktemp("clinic")
    world.write_knowledge(folder)
    world.write_records(folder / "records.parquet")
    world.write_notes(folder / "notes", 8_000, phrases=3)
    names, random = world.concepts["name"].to_numpy(), np.random.default_rng(0)
    truth = world.effects.assign(
        drug=names[world.effects["drug"]], outcome=names[world.effects["outcome"]]
    )
    noise = (random.choice(part, len(truth)) for part in np.split(names, [world.drugs]))
    pairs = [*zip(truth["drug"], truth["outcome"], strict=True), *zip(*noise, strict=True)]
    reports = [
        Report([drug], [outcome], day=f"{year}0101")
        for drug, outcome in pairs
        for year in range(2021, 2025)
    ]
    papers = [f"{drug},INDEXED_AS_INDUCING,{outcome},3" for drug, outcome in pairs]
    kg = write(
        folder,
        faers(reports) | {"papers.csv": "\n".join(["subject,predicate,object,count", *papers])},
        terms=source("terms", "terms.csv"),
        labels=source("drug-knowledge", "labels.csv"),
        records=source("events", "records.parquet", population="records"),
        notes=source("notes", "notes", population="notes"),
        papers=source("triples", "papers.csv"),
        pharmacology=source("triples", "pharmacology.csv"),
        faers=FAERS,
    )
    kg.refresh()
    return kg, truth

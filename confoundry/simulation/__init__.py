"""A simulated world with known effects, written in the sources' own formats.

It feeds the demo and, scaled up, the tests and benchmarks.
"""

from pathlib import Path

from confoundry.errors import WorkspaceError
from confoundry.simulation import labels, literature, patients, reports
from confoundry.simulation.world import COMPARATOR, DRUG, OUTCOME, World

__all__ = ["COMPARATOR", "DRUG", "OUTCOME", "World", "write_workspace"]

_CONFIG = f"""\
# Written by `confoundry demo`. Every patient, paper and report in data/ is simulated.
simulated = true

[sources.literature]
kind = "semmeddb"
path = "data/semmeddb"

[sources.side_effects]
kind = "sider"
path = "data/sider"

[sources.indications]
kind = "drug-knowledge"
path = "data/indications.csv"
relation = "indication"

[sources.reports]
kind = "faers"
path = "data/faers"

[sources.patients]
kind = "omop"
path = "data/omop"

[concept_sets]
"GI bleed" = ["{OUTCOME}"]
"""


def write_workspace(folder: Path, world: World | None = None) -> float:
    """Write the files and their configuration. Return the true risk ratio of the main question."""
    world = world or World()
    config = folder / "confoundry.toml"
    is_ours = config.is_file() and config.read_bytes() == _CONFIG.encode()
    if (config.exists() or (folder / "data").exists()) and not is_ours:
        raise WorkspaceError(
            f"{folder} already holds a configuration or data that the demo would overwrite. Name "
            "another folder: confoundry demo DIR."
        )
    folder.mkdir(parents=True, exist_ok=True)
    config.write_bytes(_CONFIG.encode())
    literature.write(world, folder / "data" / "semmeddb")
    labels.write_sider(world, folder / "data" / "sider")
    labels.write_indications(folder / "data" / "indications.csv")
    reports.write(world, folder / "data" / "faers")
    return patients.write(world, folder / "data" / "omop")

"""Simulated drug knowledge: SIDER's files, and a Medi-Span-style table."""

from pathlib import Path

from confoundry.simulation.world import COMPARATOR, DRUG, DRUGS, OUTCOME, World, number

INDICATIONS = (
    *((drug, "Osteoarthritis") for drug in (DRUG, COMPARATOR)),
    *((drug, "Rheumatoid arthritis") for drug in (DRUG, COMPARATOR)),
    ("Warfarin", "Atrial fibrillation"),
    ("Metformin", "Type 2 diabetes"),
    ("Lisinopril", "Hypertension"),
    ("Omeprazole", "Peptic ulcer"),
)
SIDE_EFFECTS = (
    *((drug, OUTCOME) for drug in (DRUG, COMPARATOR, "Warfarin")),
    *((drug, "Nausea") for drug in DRUGS),
)


def write_sider(world: World, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    stitch = {drug: f"CID1{99_000_000 + number(drug)}" for drug in DRUGS}
    (folder / "drug_names.tsv").write_text("".join(f"{stitch[d]}\t{d.lower()}\n" for d in DRUGS))
    with (folder / "meddra_all_se.tsv").open("w") as file:
        for drug, effect in SIDE_EFFECTS:
            cui = world.cuis[number(effect)]
            for level in ("LLT", "PT"):
                print(stitch[drug], stitch[drug], cui, level, cui, effect, sep="\t", file=file)


def write_indications(path: Path) -> None:
    rows = (("drug", "condition"), *INDICATIONS)
    path.write_text("".join(f"{drug},{condition}\n" for drug, condition in rows))

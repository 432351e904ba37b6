"""Simulated FAERS quarters, as FDA's zips in the current layout."""

import zipfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from confoundry.simulation import lines
from confoundry.simulation.world import DRUGS, OUTCOME, World, heavy_tailed, number

_HEADERS = {
    "DEMO": """primaryid caseid caseversion i_f_code event_dt mfr_dt init_fda_dt fda_dt rept_cod
        auth_num mfr_num mfr_sndr lit_ref age age_cod age_grp sex e_sub wt wt_cod rept_dt to_mfr
        occp_cod reporter_country occr_country""",
    "DRUG": """primaryid caseid drug_seq role_cod drugname prod_ai val_vbm route dose_vbm
        cum_dose_chr cum_dose_unit dechal rechal lot_num exp_dt nda_num dose_amt dose_unit
        dose_form dose_freq""",
    "REAC": "primaryid caseid pt drug_rec_act",
    "INDI": "primaryid caseid indi_drug_seq indi_pt",
}
_EMPTY_TABLES = {
    "OUTC": "outc_cod",
    "RPSR": "rpsr_cod",
    "THER": "dsg_drug_seq$start_dt$end_dt$dur$dur_cod",
}
_DRUGS, _CLASS_SIZE, _REACTIONS = 12_000, 8, 22_000
_FIRST_CASE = 90_000_000
_LAST_QUARTER = 2026 * 4 + 1


def write(world: World, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    random = world.random(2)
    new = world.cases // world.quarters
    for index in range(world.quarters):
        year, quarter = divmod(_LAST_QUARTER - world.quarters + 1 + index, 4)
        # A fifth as many again are follow-ups of earlier cases.
        earlier = np.unique(random.integers(max(index * new, 1), size=new // 5 if index else 0))
        cases = _FIRST_CASE + np.concatenate([earlier, index * new + np.arange(new)])
        tag = f"{year % 100:02}Q{quarter + 1}"
        day = f"{year}{3 * quarter + 2:02}15"
        path = folder / f"faers_ascii_{year}q{quarter + 1}.zip"
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for table, columns in _tables(world, random, cases, index + 1, day).items():
                with archive.open(f"ASCII/{table}{tag}.txt", "w") as file:
                    file.write("$".join(_HEADERS[table].split()).encode() + b"\n")
                    lines.write(file, "$", *columns)
            for table, header in _EMPTY_TABLES.items():
                archive.writestr(f"ASCII/{table}{tag}.txt", f"primaryid$caseid${header}\n")
            deleted = random.choice(cases, len(cases) // 200)
            archive.writestr(f"Deleted/DELETE{tag}.txt", "\n".join([" ", *map(str, deleted)]))


def _tables(
    world: World, random: np.random.Generator, cases: np.ndarray, version: int, day: str
) -> dict[str, tuple[object, ...]]:
    size = len(cases)
    reports = cases * 100 + version

    def rows(mean: float) -> np.ndarray:
        return np.repeat(np.arange(size), random.geometric(1 / mean, size))

    drug_rows, reaction_rows = rows(3.5), rows(3)
    sequence = np.arange(len(drug_rows)) - np.searchsorted(drug_rows, drug_rows) + 1
    # A case is mostly about one class of drugs, and each class has its usual reactions.
    classes = heavy_tailed(random, _DRUGS // _CLASS_SIZE, size)
    drugs = _mostly(
        random,
        world.filler_of(drugs=True)[:_DRUGS],
        classes[drug_rows] * _CLASS_SIZE + random.integers(_CLASS_SIZE, size=len(drug_rows)),
    )
    named = random.random(len(drugs)) < min(0.1, 2_000 / size)
    drugs[named] = random.integers(len(DRUGS), size=named.sum())
    reactions = _mostly(
        random,
        world.filler_of(drugs=False)[:_REACTIONS],
        classes[reaction_rows] * 13 + heavy_tailed(random, 200, len(reaction_rows)),
    )
    on_warfarin = np.isin(reaction_rows, drug_rows[drugs == number("Warfarin")])
    reactions[random.random(len(reactions)) < np.where(on_warfarin, 0.1, 0.01)] = number(OUTCOME)

    ingredient = pc.utf8_upper(world.names).take(drugs)
    dose = lines.join("", " ", random.integers(1, 20, len(drugs)) * 5, " MG TABLETS")
    typed = lines.join("", ingredient, pc.if_else(random.random(len(drugs)) < 0.1, dose, ""))
    stated = pc.if_else(random.random(len(drugs)) < 0.8, ingredient, "")
    roles = np.where(sequence == 1, 0, np.where(random.random(len(drugs)) < 0.3, 1, 2))
    explained = random.random(len(drugs)) < 0.6
    indications = world.draw_filler(random, int(explained.sum()), drugs=False, most=_REACTIONS)

    def keys(which: np.ndarray) -> tuple[object, object]:
        return reports[which], cases[which]

    return {
        "DEMO": (
            *(reports, cases, f"{version}$I${day[:6]}${day}${day}${day}$EXP$"),
            *(lines.join("-", "SIMULATED", cases), "SIMULATED$", random.integers(1, 95, size)),
            *(
                "YR$",
                pa.array(["F", "M"]).take(random.integers(2, size=size)),
                f"Y$$${day}$$MD$US$US",
            ),
        ),
        "DRUG": (
            *(*keys(drug_rows), sequence, pa.array(["PS", "SS", "C"]).take(roles), typed, stated),
            "1$Oral$UNK$$$U$$$$$$$TABLET$QD",
        ),
        "REAC": (*keys(reaction_rows), world.names.take(reactions), ""),
        "INDI": (*keys(drug_rows[explained]), sequence[explained], world.names.take(indications)),
    }


def _mostly(random: np.random.Generator, pool: np.ndarray, usual: np.ndarray) -> np.ndarray:
    anything = heavy_tailed(random, len(pool), len(usual))
    return pool[np.where(random.random(len(usual)) < 0.95, usual % len(pool), anything)]

"""FAERS zips to a table of pairs with their ROR, as an analyst would write it in pandas.

It does less than Confoundry: one layout, no salts, indications, yearly counts, EBGM or graph.

python -m benchmarks.peers.faers_pandas FOLDER OUTPUT.parquet
"""

import csv
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd


def read(archive: zipfile.ZipFile, table: str, *columns: str) -> pd.DataFrame:
    (name,) = (name for name in archive.namelist() if name.startswith(f"ASCII/{table}"))
    return pd.read_csv(archive.open(name), sep="$", usecols=columns, quoting=csv.QUOTE_NONE)


def main(folder: Path, output: Path) -> None:
    reports, drugs, reactions, deleted = [], [], [], []
    for path in sorted(folder.glob("*.zip")):
        with zipfile.ZipFile(path) as archive:
            reports.append(read(archive, "DEMO", "primaryid", "caseid"))
            listed = read(archive, "DRUG", "primaryid", "role_cod", "drugname", "prod_ai")
            suspect = listed[listed["role_cod"].isin(["PS", "SS"])]
            names = suspect["prod_ai"].fillna(suspect["drugname"]).str.lower()
            names = names.str.replace(r" \d+ mg.*", "", regex=True)
            drugs.append(suspect[["primaryid"]].assign(drug=names).drop_duplicates())
            reactions.append(read(archive, "REAC", "primaryid", "pt").drop_duplicates())
            for name in archive.namelist():
                if name.startswith("Deleted/"):
                    deleted += map(int, archive.read(name).split())
    cases = pd.concat(reports).drop_duplicates("caseid", keep="last")
    current = cases.loc[~cases["caseid"].isin(deleted), "primaryid"]
    drug, reaction = (
        rows[rows["primaryid"].isin(current)].astype({name: "category"})
        for rows, name in ((pd.concat(drugs), "drug"), (pd.concat(reactions), "pt"))
    )
    pairs = drug.merge(reaction).groupby(["drug", "pt"]).size().reset_index(name="a")
    a = pairs["a"]
    b = pairs["drug"].map(drug["drug"].value_counts()).astype(float) - a
    c = pairs["pt"].map(reaction["pt"].value_counts()).astype(float) - a
    d = len(current) - a - b - c
    ror, factor = a * d / (b * c), np.exp(1.96 * np.sqrt(1 / a + 1 / b + 1 / c + 1 / d))
    pairs.assign(ror=ror, lower=ror / factor, upper=ror * factor).to_parquet(output)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))

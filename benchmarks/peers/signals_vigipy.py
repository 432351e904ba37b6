"""ROR, PRR, IC and EBGM for all pairs of a case table, with vigipy.

python signals_vigipy.py CASES OUTPUT PRIOR
"""

import json
import sys
import time
from functools import partial

import pandas as pd
import vigipy

rows = pd.read_csv(sys.argv[1]).drop_duplicates()
seconds = []
for _ in range(3):
    start = time.perf_counter()
    table = vigipy.convert(rows.rename(columns={"DRUG": "name"}).assign(count=1))
    found = [
        each(table, min_events=1) for each in (vigipy.ror, vigipy.prr, vigipy.bcpnn, vigipy.gps)
    ]
    seconds.append(time.perf_counter() - start)

# For the comparison of values alone, its bounds are solved more tightly than by default.
module = sys.modules[vigipy.gps.__module__]
module.quantiles = partial(module.quantiles, tol=1e-9, max_iter=80)
same_prior = vigipy.gps(table, min_events=1, prior_param=json.loads(sys.argv[3]))
ror, prr, ic, own, given = (
    each.all_signals.set_index(["Product", "Adverse Event"]) for each in (*found, same_prior)
)
values = {
    "ror": ror["ROR"],
    "prr": prr["PRR"],
    "ic_lower": ic["quantile"],
    "own_ebgm": own["EBGM"],
    "ebgm": given["EBGM"],
    "ebgm_lower": given["LowerBound"],
    "ebgm_upper": given["UpperBound"],
}
pd.DataFrame(values).to_parquet(sys.argv[2])
print(json.dumps(sorted(seconds)[1]))

"""The seconds that zEpid's TMLE takes, and its risk difference."""

import json
import sys
import time

import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from zepid.causal.doublyrobust import TMLE

rows = pd.read_csv(sys.argv[1])
terms = " + ".join(rows.columns[2:])


def options():
    boosted = HistGradientBoostingClassifier(random_state=0) if sys.argv[2] == "boosted" else None
    return {"custom_model": boosted, "print_results": False}


start = time.perf_counter()
model = TMLE(rows, exposure="a", outcome="y")
model.exposure_model(terms, **options())
model.outcome_model(f"a + {terms}", **options())
model.fit()
print(json.dumps([time.perf_counter() - start, float(model.risk_difference)]))

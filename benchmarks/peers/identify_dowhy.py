"""DoWhy's back-door set for an exported graph, and the seconds that it took."""

import json
import sys
import time

import networkx as nx
import pandas as pd
from dowhy import CausalModel

graph = nx.read_graphml(sys.argv[1])
data = pd.DataFrame(0, index=[0], columns=list(graph))
start = time.perf_counter()
found = CausalModel(data, "drug", "outcome", graph=graph).identify_effect()
print(json.dumps([time.perf_counter() - start, found.get_backdoor_variables()]))

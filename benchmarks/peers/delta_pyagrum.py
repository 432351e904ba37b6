"""The seconds that pyAgrum takes to learn Malec et al.'s network, once it has read the rows."""

import sys
import time

import pyagrum

learner = pyagrum.BNLearner(sys.argv[1])
learner.useGreedyHillClimbing()
learner.useScoreBIC()
learner.useSmoothingPrior(1e-9)
learner.addMandatoryArc("v1", "v0")
for name in learner.names()[2:]:
    learner.addMandatoryArc(name, "v0")
    learner.addMandatoryArc(name, "v1")
start = time.perf_counter()
learner.learnBN()
print(time.perf_counter() - start)

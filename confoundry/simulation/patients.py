"""Simulated patients, as OMOP CDM tables.

Those at most risk of a bleed are steered to the drug, so it looks harmful whatever it does.
"""

from pathlib import Path

import numpy as np
from scipy.special import expit

from confoundry.simulation import cdm
from confoundry.simulation.world import COLLIDER, COMPARATOR, DRUG, MEDIATOR, OUTCOME, World, number

# Prevalence, log odds of getting the drug rather than the comparator, and hazard ratio.
_HISTORY = {
    "Peptic ulcer": (0.15, 2.0, 4.5),
    "Rheumatoid arthritis": (0.25, 1.0, 1.8),
    "Chronic kidney disease": (0.12, 1.2, 2.2),
    "Warfarin": (0.08, 1.3, 2.5),
    "Osteoarthritis": (0.6, 0.3, 1.0),
    "Hypertension": (0.35, 0.0, 1.0),
    "Type 2 diabetes": (0.15, 0.0, 1.0),
    "Gout": (0.05, 0.0, 1.0),
}
_YEARLY_HAZARD = 0.02
_EPOCH = np.datetime64("2008-01-01")


def write(world: World, folder: Path) -> float:
    """Return the true one-year risk ratio among those who could have had either drug."""
    random, size = world.random(3), world.patients
    everyone = np.arange(size)
    enters = random.integers(0, 3000, size)
    stays = 365 + (random.exponential(2500, size)).astype(int)
    age = random.integers(35, 85, size)
    events = []

    def record(who: np.ndarray, concepts: object, days: np.ndarray) -> None:
        seen = days <= stays[who]
        events.append((who[seen], np.broadcast_to(concepts, who.shape)[seen], days[seen]))  # type: ignore[call-overload]

    log_odds, hazard = -1.0 + 0.025 * (age - 60), _YEARLY_HAZARD * np.exp(0.02 * (age - 60))
    for name, (prevalence, steering, ratio) in _HISTORY.items():
        has = random.random(size) < prevalence
        log_odds, hazard = log_odds + steering * has, hazard * ratio**has
        record(everyone[has], number(name), random.integers(0, 365, has.sum()))

    propensity = expit(log_odds)
    treated, gets_drug = random.random(size) < 0.7, random.random(size) < propensity
    starts = random.integers(365, 800, size)
    record(
        everyone[treated],
        np.where(gets_drug, number(DRUG), number(COMPARATOR))[treated],
        starts[treated],
    )

    # The hazard runs from the end of the first year. Only the drug changes it.
    untreated_wait = 365 * random.exponential(1 / hazard)
    after_start = np.maximum(untreated_wait - (starts - 365), 0)
    stretch = np.where(treated & gets_drug, 1 / world.hazard_ratio - 1, 0)
    bleeds = np.ceil(365 + untreated_wait + after_start * stretch).astype(int)
    record(everyone, number(OUTCOME), bleeds)
    eroded = treated & (bleeds > starts + 30) & (random.random(size) < 0.3)
    record(everyone[eroded], number(MEDIATOR), bleeds[eroded] - 20)
    anemic = random.random(size) < 0.5
    record(everyone[anemic], number(COLLIDER), bleeds[anemic] + 10)

    who = np.repeat(everyone, random.poisson(world.events_per_patient, size))
    days = (random.random(len(who)) * stays[who]).astype(int)
    record(who, world.draw_filler(random, len(who), most=10_000), days)

    who, concepts, days = map(np.concatenate, zip(*events, strict=True))
    born, female = 2008 + enters // 365 - age, random.random(size) < 0.5
    cdm.write(
        folder,
        cdm.Concepts(world.names, world.is_drug),
        cdm.People(_EPOCH + enters, _EPOCH + enters + stays, born, female),
        cdm.Records(who, concepts, _EPOCH + enters[who] + days),
    )
    weights = propensity * (1 - propensity) * (bleeds > starts) * (stays >= starts)
    risks = [weights @ -np.expm1(-hazard * ratio) for ratio in (world.hazard_ratio, 1)]
    return float(risks[0] / risks[1])

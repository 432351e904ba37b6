"""The options of an estimate."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from numbers import Real
from typing import Any

from confoundry.errors import QuestionError, choice, suggest
from confoundry.queries.pairs import Pair

_CENTURY = 36_500


def _option(default: Any, allowed: Any) -> Any:
    """`allowed` is some words, a range of whole numbers, or `list` for names."""
    return field(default=default, metadata={"allowed": allowed})


@dataclass(frozen=True)
class Settings:
    seed: int = _option(0, range(2**32))

    def __post_init__(self) -> None:
        for each in fields(self):
            value = _checked(each.name, getattr(self, each.name), each.metadata.get("allowed"))
            object.__setattr__(self, each.name, value)

    def command(self, name: str, pair: Pair, *more: str) -> str:
        """The command line for these settings."""
        words = ["confoundry", name, pair.drug, pair.outcome]
        words += ["--comparator", pair.comparator] if pair.comparator else []
        words += ["--design", "cross-sectional"] * isinstance(self, CrossSectional)
        for each in fields(self):
            value = getattr(self, each.name)
            if type(value) is not type(each.default) or value != each.default:
                option = "--" + each.name.replace("_", "-").replace("controls", "control")
                values = (value or ["none"]) if isinstance(value, tuple) else [value]
                words += [word for one in values for word in (option, str(one))]
        return shlex.join([*words, *more])


@dataclass(frozen=True)
class NewUser(Settings):
    risk_days: int = _option(365, range(1, _CENTURY + 1))
    risk_start: int = _option(1, range(1, _CENTURY + 1))
    washout_days: int = _option(365, range(_CENTURY + 1))
    lookback_days: int | None = _option(None, range(_CENTURY + 1))
    target: str = _option("overlap", ("overlap", "att", "ate"))
    estimator: str = _option("weighting", ("weighting", "standardisation", "aipw", "tmle"))
    covariates_from: str = _option("both", ("both", "graph", "records"))
    adjust_for: tuple[str, ...] = _option((), list)
    exclude: tuple[str, ...] = _option((), list)
    negative_controls: tuple[str, ...] | None = _option(None, list)
    learner: Any = field(default=None)
    folds: int | None = _option(None, range(1, 21))

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.risk_start > self.risk_days:
            raise QuestionError("The risk window cannot start after its last day.")
        if self.folds and self.estimator == "weighting" and self.learner is None:
            raise QuestionError("Folds are for a learner, or an estimator other than weighting.")


@dataclass(frozen=True)
class CrossSectional(Settings):
    per: str | None = _option(None, ("note", "patient"))
    search: str = _option("exact", ("exact", "psi", "combined", "random"))
    n_confounders: int = _option(10, range(13))
    until: int | None = _option(None, range(1000, 10_000))


DESIGNS: dict[str, type[Settings]] = {"new-user": NewUser, "cross-sectional": CrossSectional}


def settings_of(design: str, options: Mapping[str, Any]) -> Settings:
    """An option that is None takes its default."""
    name = choice("design", design.replace("_", "-"), DESIGNS)
    known = {key: [each.name for each in fields(kind)] for key, kind in DESIGNS.items()}
    given = {key: value for key, value in options.items() if value is not None}
    for key in given.keys() - known[name]:
        if other := next((each for each in known if key in known[each]), None):
            raise QuestionError(f"{key} is an option of the {other} design, not of {name}.")
        raise QuestionError(f"There is no option {key!r}. {suggest(key, known[name])}")
    return DESIGNS[name](**given)


def _checked(name: str, value: Any, allowed: Any) -> Any:
    if value is None or allowed is None:
        return value
    if allowed is list:
        names = [value] if isinstance(value, str) else map(str, value)
        return tuple(each for each in names if each.strip().lower() != "none")
    if not isinstance(allowed, range):
        return choice(name.replace("_", " "), str(value).replace("ization", "isation"), allowed)
    if not (isinstance(value, Real) and allowed[0] <= float(value) <= allowed[-1]) or value % 1:
        raise QuestionError(
            f"{name} must be a whole number from {allowed[0]:,} to {allowed[-1]:,}."
        )
    return int(float(value))

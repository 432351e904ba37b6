"""A new-user study's settings, made ready for one release."""

from collections.abc import Sequence
from dataclasses import dataclass

from confoundry.analysis.effects.learners import Learners
from confoundry.analysis.effects.new_user import Method
from confoundry.errors import ConceptError, QuestionError
from confoundry.queries import concepts
from confoundry.queries.context import Context
from confoundry.queries.effects.covariates import BUILT_IN
from confoundry.queries.effects.settings import NewUser
from confoundry.queries.structure import records

Groups = dict[str, list[int]]


@dataclass(frozen=True)
class Protocol:
    """The settings, with the names in them turned into concept numbers."""

    settings: NewUser
    method: Method
    added: Groups
    excluded: list[int | str]
    controls: Groups | None

    @classmethod
    def of(cls, context: Context, settings: NewUser) -> "Protocol":
        def groups(names: Sequence[str], role: str = "covariates") -> Groups:
            built_in = [name for name in names if name.strip().lower() in BUILT_IN]
            try:
                named = [concepts.select(context, name) for name in names if name not in built_in]
            except ConceptError as error:
                raise ConceptError(f"Among the {role}: {error}") from None
            found = {each.name: records.with_descendants(context.db, each) for each in named}
            return found | {name.strip().lower(): [] for name in built_in}

        added, excluded = groups(settings.adjust_for), groups(settings.exclude)
        if both := added.keys() & excluded:
            raise QuestionError(f"{both.pop()!r} cannot be both adjusted for and excluded.")
        listed = settings.negative_controls
        learners = Learners.checked(
            settings.learner, settings.learner, settings.folds, settings.seed
        )
        return cls(
            settings,
            Method(settings.risk_days, settings.target, settings.estimator, learners),
            added,
            [*(BUILT_IN.keys() & excluded), *(n for members in excluded.values() for n in members)],
            None if listed is None else groups(listed, "negative controls"),
        )

"""Whether the literature can be cut at a year."""

import logging

from confoundry.errors import QuestionError
from confoundry.queries.context import Context

log = logging.getLogger(__name__)


def check_years(context: Context, until: int | None) -> None:
    if until is None:
        return
    if not context.literature:
        raise QuestionError(
            "The graph has no counts by year. Ask a workspace, which has the papers."
        )
    total, dated = context.literature["predications"], context.literature["dated"]
    if dated == total:
        return
    if not dated:
        raise QuestionError(
            "The literature has no years, so it cannot be cut at one. Add SemMedDB's CITATIONS "
            "table, or a year column, and refresh."
        )
    log.warning(
        "%s of %s predications have no year, and are left out.", f"{total - dated:,}", f"{total:,}"
    )

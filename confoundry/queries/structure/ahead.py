"""What a refresh works out ahead, so that the first search does not wait for it."""

from confoundry.queries.context import Context
from confoundry.queries.structure.index import claim_index


def prepare(context: Context) -> None:
    """Index the claims, and bundle the hubs' semantic vectors."""
    if hubs := claim_index(context).hubs:
        # It brings numba, which a small workspace need not wait for.
        from confoundry.queries.structure.psi import Space

        space = Space(context, [], seed=0)
        for number in hubs:
            space.hub_vector(number)

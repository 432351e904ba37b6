"""From the drug names that reporters type to ingredient names. Linking then drops the salts."""

from confoundry import names, sql
from confoundry.loaders.typed_drugs import bare, substances, tidy


def resolve(db: sql.Database, listed: str) -> None:
    """Make `ingredients` (spelling, term) for the `listed` (spelling, drugname, prod_ai, uses).

    A name without `prod_ai` takes the ingredients that nine in ten of its other listings have.
    Failing that, it is its own ingredient, or several if it is written as a combination.
    """
    db.execute(
        rf"""
        CREATE TEMP TABLE spellings AS
        SELECT *, {tidy("drugname")} AS typed, {bare("typed")} AS bare,
               list_sort(list_transform(split(nullif(trim(prod_ai), ''), '\'),
                                        lambda part: {tidy("part")})) AS stated
        FROM {listed};

        CREATE TEMP TABLE revealed AS
        WITH votes AS (
            SELECT name, exact, stated, sum(uses) AS uses,
                   list_sort(list_transform(stated,
                       lambda part: {names.without_salt(names.name_key("part"))})) AS bases
            FROM (SELECT typed AS name, true AS exact, stated, uses FROM spellings
                  UNION ALL SELECT bare, false, stated, uses FROM spellings)
            WHERE stated NOTNULL AND name <> '' GROUP BY name, exact, stated
        )
        SELECT name, exact, arg_min(stated, (-uses, stated)) AS stated
        FROM votes GROUP BY name, exact, bases
        QUALIFY sum(uses) >= 0.9 * sum(sum(uses)) OVER (PARTITION BY name, exact);

        CREATE TEMP TABLE ingredients AS
        SELECT DISTINCT spelling, term FROM (
            SELECT spelling, unnest(coalesce(
                s.stated, by_typed.stated, by_bare.stated,
                {substances("s.bare")})) AS term
            FROM spellings s
            LEFT JOIN revealed by_typed ON by_typed.exact AND by_typed.name = s.typed
            LEFT JOIN revealed by_bare ON NOT by_bare.exact AND by_bare.name = s.bare
        ) WHERE regexp_matches(term, '\pL')
        """
    )

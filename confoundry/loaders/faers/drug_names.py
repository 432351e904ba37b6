"""From the drug names that reporters type to ingredient names. Linking then drops the salts."""

from confoundry import names, sql

_DOSE_FORMS = """
    cap caplet caplets caps capsule capsules chewable coated cream delayed drops er extended film
    for gel infusion inhalation inhaler inj injectable injection intravenous iv ointment ophthalmic
    oral patch powder prolonged release solution spray sr suspension syrup tab tablet tablets tabs
    topical transdermal unknown unspecified usp vial xl xr
"""
_UNIT = r"(?:mg|mcg|ug|g|gm|ml|iu|meq|mmol|units?)\b"
_NUMBER = r"\d+(?:[.,]\d+)?"
_PER = rf"\s*/\s*(?:{_NUMBER})?\s*(?:{_UNIT}|hr?\b)"
_DOSE = rf"\b{_NUMBER}(?:\s*[/-]\s*{_NUMBER})*\s*(?:{_UNIT}|%)(?:{_PER})*"
# Only between long words, so that "vitamins a and d" and "70/30" stay whole.
_JOINER = r"(\pL{4})(?:\s*[/+&]\s*| and | with | w/ ?)(\pL{4})"
_WHO_DRUG_CODE = r"/\d{5,}/"


def _tidy(name: str) -> str:
    return rf"trim(regexp_replace(lower({name}), '\s+', ' ', 'g'), ' .')"


def _bare(name: str) -> str:
    """A typed name without its dose, its form and a closing remark in brackets."""
    undosed = f"regexp_replace({name}, '{_DOSE}|{_WHO_DRUG_CODE}', ' ', 'g')"
    tail = rf"(?:[\s,.-]+{names.any_of(_DOSE_FORMS)}|\s+\([^()]*\)|[\s,./-]+)+$"
    return f"coalesce(nullif({_tidy(f'''regexp_replace({undosed}, '{tail}', '')''')}, ''), {name})"


def resolve(db: sql.Database, listed: str) -> None:
    """Make `ingredients` (drugname, prod_ai, term) for the `listed` (drugname, prod_ai, uses).

    A name without `prod_ai` takes the ingredients that nine in ten of its other listings have.
    Failing that, it is its own ingredient, or several if it is written as a combination.
    """
    db.execute(
        rf"""
        CREATE TEMP TABLE spellings AS
        SELECT *, {_tidy("drugname")} AS typed, {_bare("typed")} AS bare,
               list_sort(list_transform(split(nullif(trim(prod_ai), ''), '\'),
                                        lambda part: {_tidy("part")})) AS stated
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
        SELECT DISTINCT drugname, prod_ai, term FROM (
            SELECT drugname, prod_ai, unnest(coalesce(
                s.stated, by_typed.stated, by_bare.stated,
                list_transform(
                    split(regexp_replace(s.bare, '{_JOINER}', '\1\\\2', 'g'), '\'),
                    lambda part: {_bare("trim(part)")}))) AS term
            FROM spellings s
            LEFT JOIN revealed by_typed ON by_typed.exact AND by_typed.name = s.typed
            LEFT JOIN revealed by_bare ON NOT by_bare.exact AND by_bare.name = s.bare
        ) WHERE regexp_matches(term, '\pL')
        """
    )

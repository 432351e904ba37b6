"""Drug names as people type them, with doses and forms."""

from confoundry import names, tables
from confoundry.loaders.load import Load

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


def tidy(name: str) -> str:
    return rf"trim(regexp_replace(lower({name}), '\s+', ' ', 'g'), ' .')"


def bare(name: str) -> str:
    """A typed name without its dose, its form and a closing remark in brackets."""
    undosed = f"regexp_replace({name}, '{_DOSE}|{_WHO_DRUG_CODE}', ' ', 'g')"
    tail = rf"(?:[\s,.-]+{names.any_of(_DOSE_FORMS)}|\s+\([^()]*\)|[\s,./-]+)+$"
    return f"coalesce(nullif({tidy(f'''regexp_replace({undosed}, '{tail}', '')''')}, ''), {name})"


def prescribed(name: str) -> str:
    """A prescription without its brand in brackets, a leading form, and its directions."""
    text = rf"regexp_replace({tidy(name)}, '\[.*?\]|_', ' ', 'g')"
    text = rf"regexp_replace({text}, '(\pL{{4}})({_DOSE[2:]})', '\1 \2')"
    text = rf"regexp_replace({text}, '^(?:tab|cap|inj)\w*\.? (.*?)(?: {_NUMBER})?$', '\1')"
    # What follows a dose is directions, unless it is another ingredient.
    cut = rf"regexp_replace({text}, '^(\pL.*?{_DOSE}) +\pL(?:[^/+&]|/\d)*$', '\1')"
    return f"if(regexp_matches(lower({name}), '{_DOSE}.*\\pL.*{_DOSE}'), {text}, {cut})"


def has_dose(name: str) -> str:
    return f"regexp_matches(lower({name}), '{_DOSE[2:]}')"


def substances(bare_name: str) -> str:
    """The list of what a bare name holds: itself, or the parts of a combination."""
    parts = rf"split(regexp_replace({bare_name}, '{_JOINER}', '\1\\\2', 'g'), '\')"
    return f"list_transform({parts}, lambda part: {bare('trim(part)')})"


def write_named_parts(load: Load) -> None:
    """Write `named_parts` (term, name): ingredients known only from a product's name."""
    load.write(
        tables.TERMS,
        """SELECT DISTINCT 'named ' || name AS term, name, 'drug' AS kind, 0 AS uses
           FROM named_parts""",
    )
    load.write(tables.PARTS, "SELECT term, 'named ' || name AS part, true AS weak FROM named_parts")

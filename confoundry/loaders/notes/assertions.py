"""What other programs say of a mention: cTAKES's attributes, OMOP's flags, free-form modifiers.

Each function takes the SQL for whichever of `COLUMNS` the table has.
"""

from collections.abc import Mapping

from confoundry import sql, tables

_YES_OR_NO = ("exists", *tables.ASSERTIONS, "conditional", "uncertainty", "history_of")
COLUMNS = (*_YES_OR_NO, "polarity", "subject", "experiencer", "temporal", "modifiers")
# Without one of these, a denied concept cannot be told from an affirmed one.
NEGATION = ("exists", "negated", "polarity", "modifiers")

_YES = sql.literals(["1", "1.0", "true", "t", "yes", "y"])
_NO = sql.literals(["0", "0.0", "false", "f", "no", "n"])
_NEGATIVE = sql.literals(["-1", "-1.0", "neg", "negative", "negated"])
_POSITIVE = sql.literals(["1", "1.0", "0", "pos", "positive", "affirmed"])

_SETS = r"""["']?\s*[=:]\s*[\["']*"""
_OFF = r"(?:0|false|no|n|none|null)\b"
_MODIFIERS = {
    "negated": rf"\bneg=\[|\bnegat\w*|polarity{_SETS}(-1|neg)|assertion{_SETS}absent",
    "hypothetical": r"\b(con|unc)=\[|conditional|hypothetical|uncertain|possible|rule.?out",
    "other_person": rf"\bsub=\[|\b(subject|experiencer){_SETS}\pL|family",
    "historical": rf"historical|history|(temporal\w*|status|tense){_SETS}past",
}


def _text(name: str, column: str) -> str:
    text = f"lower(coalesce({column}, ''))"
    spelled = f"CASE {text} WHEN 'negated' THEN 'yes' WHEN 'affirmed' THEN 'no' ELSE {text} END"
    return spelled if name == "negated" else text


def start(column: str) -> str:
    """SQL for the first number in an offset, which may be written as a range."""
    return rf"try_cast(regexp_extract({column}, '\d+') AS INTEGER)"


def faults(stated: Mapping[str, str]) -> dict[str, str]:
    found = {
        f"{name} is neither yes nor no": f"{_text(name, column)} NOT IN {_YES} || {_NO} || ['']"
        for name, column in stated.items()
        if name in _YES_OR_NO
    }
    if column := stated.get("polarity"):
        found["polarity is neither 1 nor -1"] = f"lower({column}) NOT IN {_NEGATIVE} || {_POSITIVE}"
    return found


def columns(stated: Mapping[str, str]) -> str:
    """SQL for the columns `tables.ASSERTIONS`."""
    value = {name: _text(name, stated.get(name, "NULL")) for name in COLUMNS}
    # "negated=false" and "subject=patient" assert nothing. CLAMP's NEG=[no] quotes its cue.
    idle = rf"""\w+["']?\s*[=:]\s*["']?({_OFF}|patient\b)|\bsub=\[patient\]"""
    modifiers = f"regexp_replace({value['modifiers']}, {sql.literal(idle)}, '', 'g')"
    flags = {
        name: f"({value[name]} IN {_YES} OR regexp_matches({modifiers}, {sql.literal(pattern)}))"
        for name, pattern in _MODIFIERS.items()
    }
    hypothetical = f"""({flags["hypothetical"]} OR {value["conditional"]} IN {_YES}
                        OR {value["uncertainty"]} IN {_YES})"""
    about = (f"{value[name]} NOT IN ('', 'patient')" for name in ("subject", "experiencer"))
    other = f"({' OR '.join([flags['other_person'], *about])})"
    # OMOP's term_exists is false for all three, and does not say which.
    return f"""
        {flags["negated"]} OR {value["polarity"]} IN {_NEGATIVE}
            OR ({value["exists"]} IN {_NO} AND NOT {hypothetical} AND NOT {other}) AS negated,
        {flags["historical"]} OR {value["history_of"]} IN {_YES}
            OR regexp_matches({value["temporal"]}, '\\b(past|histor|ago\\b)') AS historical,
        {hypothetical} AS hypothetical, {other} AS other_person"""

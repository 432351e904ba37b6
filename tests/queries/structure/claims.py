"""Small literatures, written as lines of `subject PREDICATE object citations`."""

from tests.workspaces import source

TRIPLES = source("triples", "t.csv")

TEXTBOOK = """
    drug TREATS ulcer 9; ulcer CAUSES bleed 20; drug TREATS gout 6; age PREDISPOSES bleed 8
    drug CAUSES erosion 7; erosion CAUSES bleed 9; drug CAUSES anemia 4; bleed CAUSES anemia 12
"""


def triples(text):
    lines = (line.split() for line in text.replace(";", "\n").splitlines() if line.strip())
    rows = [
        [*line, *("drug" if name.startswith("drug") else "disorder" for name in line[0:3:2])]
        for line in lines
    ]
    header = "subject,predicate,object,count,subject_type,object_type"
    return {"t.csv": "\n".join([header, *map(",".join, rows)])}


def verdicts(found):
    rows = found.to_frame() if hasattr(found, "to_frame") else found
    return {row.name: (row.role, row.adjust) for row in rows.itertuples()}

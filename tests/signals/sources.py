"""Small FAERS quarters and notes, from lists."""

from typing import NamedTuple

from tests.loaders.test_faers import quarter
from tests.workspaces import source

FAERS = source("faers", "f")
NOTES = {"terms": source("terms", "terms.csv"), "notes": source("notes", "notes.csv")}


class Report(NamedTuple):
    """The indications are those of the first suspect."""

    suspects: list
    reactions: list
    indications: tuple = ()
    concomitant: tuple = ()
    age: object = ""
    sex: str = ""
    day: str = "20240101"


def faers(reports):
    rows = {"DEMO": [], "DRUG": [], "REAC": [], "INDI": []}
    for case, report in enumerate(reports, 1):
        key = f"{case}1${case}"
        drugs = [("PS", each) for each in report.suspects] + [("C", c) for c in report.concomitant]
        rows["DEMO"].append(f"{key}$1$${report.day}${report.age}$YR${report.sex}")
        rows["DRUG"] += [f"{key}${n}${role}${name}$" for n, (role, name) in enumerate(drugs, 1)]
        rows["REAC"] += [f"{key}${name}" for name in report.reactions]
        rows["INDI"] += [f"{key}$1${name}" for name in report.indications]
    return quarter("24Q4", **rows)


def notes(texts, drugs, disorders):
    """Each text is (patient, date, text)."""
    terms = [f"{name},{name},drug" for name in drugs] + [f"{n},{n},disorder" for n in disorders]
    return {
        "terms.csv": "\n".join(["id,name,kind", *terms]),
        "notes.csv": "\n".join(["patient,date,text", *(",".join(map(str, row)) for row in texts)]),
    }


def cells(row):
    return [row[cell] for cell in "abcd"]

"""Which kind of concept each UMLS semantic type is. Types that are not here are `other`."""

from confoundry import tables

# Each type is given by its abbreviation and its identifier.
_TYPES = {
    "drug": "antb T195 clnd T200 phsu T121 vita T127",
    "disorder": """acab T020 anab T190 cgab T019 comd T049 dsyn T047 fndg T033 inpo T037 mobd T048
        neop T191 patf T046 sosy T184""",
    "gene": "aapp T116 enzy T126 gngm T028 rcpt T192",
    "chemical": """bacs T123 chem T103 chvf T120 chvs T104 elii T196 hops T131 horm T125 imft T129
        inch T197 irda T130 nnon T114 orch T109""",
    "procedure": "diap T060 hlca T058 lbpr T059 topp T061",
    "physiology": "biof T038 celf T043 genf T045 menp T041 moft T044 orgf T040 ortf T042 phsf T039",
    "organism": "arch T194 bact T007 euka T204 fngs T004 plnt T002 virs T005",
    "anatomy": """anst T017 bdsu T031 bdsy T022 blor T029 bpoc T023 bsoj T030 celc T026 cell T025
        emst T018 tisu T024""",
    "population": """aggp T100 anim T008 famg T099 grup T096 humn T016 mamm T015 podg T101 popg T098
        prog T097""",
}


# What people write in a column of kinds or domains.
_WORDS = {
    "drug": "drugs medication medications prescription prescriptions rx",
    "disorder": "condition conditions diagnosis diagnoses disease dx finding problem symptom",
    "procedure": "procedures operation",
}


def has_kind(types: str, kind: str) -> str:
    """SQL: whether a text that lists semantic types has one of this kind, or the kind's name."""
    words = [kind, *_TYPES[kind].split(), *_WORDS.get(kind, "").split()]
    return rf"regexp_matches({types}, '(?i)\b({'|'.join(words)})\b')"


def kind_of(types: str) -> str:
    """SQL for the kind of a concept that has the listed semantic types."""
    cases = (f"WHEN {has_kind(types, kind)} THEN '{kind}'" for kind in tables.KINDS[:-1])
    return f"CASE {' '.join(cases)} WHEN {types} IS NOT NULL THEN 'other' END"

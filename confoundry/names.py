"""How names and codes are compared. Each function wraps an SQL expression in another."""

import re

from confoundry import sql

_BRITISH = "a(em|esthe|etiol)|(p|gyn|f|c)a(ed|ec|esar)|o(edem|esoph|estr|eliac|etal|etus|ea\\b)"

_SYSTEM_ALIASES = {
    "CUI": "UMLS",
    "DO": "DOID",
    "ICD9": "ICD9CM",
    "MDR": "MEDDRA",
    "MSH": "MESH",
    "NCBIGENE": "ENTREZ",
    "READ2": "READ",
    "READV2": "READ",
    "RXCUI": "RXNORM",
    "SNOMEDCT": "SNOMED",
    "SNOMEDCTUS": "SNOMED",
    "UMLSCUI": "UMLS",
}

_SALTS_AND_ESTERS = """
    acetate anhydrous axetil besilate besylate bisulfate bitartrate bromide calcium chloride
    cilexetil citrate dihydrate dihydrochloride dimesylate dipivoxil dipotassium disodium
    etexilate fumarate hbr hcl hemifumarate hemihydrate hyclate hydrate hydrobromide hydrochloride
    lactate magnesium malate maleate medoxomil mesilate mesylate monohydrate monosodium oxalate
    pamoate phosphate potassium proxetil sesquihydrate sodium succinate sulfate sulphate tartrate
    tosilate tosylate trihydrate tromethamine
"""
# After one of these, the second word is what makes the substance: potassium chloride.
NOT_A_DRUG_ALONE = """
    aluminium aluminum ammonium barium benzyl bismuth calcium chondroitin chromic chromium copper
    creatine cupric dibasic dimethyl dipotassium diroximel disodium ethyl ferric ferrous gallium
    gold heparan hydrogen iron lanthanum magnesium manganese methyl monobasic monomethyl potassium
    pyridoxal silver sodium stannous strontium thallous tribasic zinc
"""

# A name made only of these words, such as "Toxic effect", says nothing that could be adjusted for.
VAGUE_WORDS = """
    abnormal abnormalities abnormality acute administration adverse agent agents agonists and
    antagonists assessment associated care carrier chronic clinical complication complications
    condition conditions damage detection disease diseases disorder disorders drug drugs
    dysfunction effect effects event events excision experimental finding findings functional
    general illness induction infiltration inflammatory inhibitors injuries injury intervention
    lesion lesions medical medication medications mild model models moderate nos obstruction of or
    other pathogenesis pathologic pathological pathology pharmaceutical pharmacotherapy placebo
    placebos preparations primary problem procedure procedures process processes prophylactic
    protocols reaction reactions related response secondary serious severe side sign signs state
    stimulation study symptom symptoms syndrome therapeutic therapy toxic toxicity treatment
    unknown unspecified vesicle wounds
"""
# Of the terms at an anchor, the one with that very code names it best; then a vocabulary's; then
# whichever is not shouted.
BEST_NAME = "arg_min(name, (own <> anchor, uses > 0, name = upper(name), name))"


def any_of(words: str) -> str:
    """A regular expression for any of some space-separated words."""
    return "(?:" + "|".join(map(re.escape, words.split())) + ")"


def name_key(name: str) -> str:
    """A name without its case, accents, punctuation, possessives or British spelling.

    Signs stay, since they tell things apart: CD4+ is not CD4.
    """
    folded = f"lower(strip_accents({name}))"
    words = rf"regexp_replace({folded}, '(?:[''\x{{2019}}]s\b|[^\pL\pN+<>])+', ' ', 'g')"
    american = rf"regexp_replace({words}, '{_BRITISH}', '\1\2\3\4', 'g')"
    return f"trim(replace({american}, 'tumour', 'tumor'))"


def is_vague(key: str) -> str:
    word = any_of(VAGUE_WORDS)
    return f"regexp_full_match({key}, '{word}(?: {word})*')"


def without_salt(key: str) -> str:
    """A drug's name key without trailing salts, esters and hydrates, unless they are the drug."""
    base = f"regexp_replace({key}, '(?: {any_of(_SALTS_AND_ESTERS)})+$', '')"
    mineral = any_of(NOT_A_DRUG_ALONE + _SALTS_AND_ESTERS)
    dry = f"regexp_replace({key}, '(?: (?:anhydrous|[a-z]*hydrate))+$', '')"
    return f"if(regexp_full_match({base}, '{mineral}(?: {mineral})*'), {dry}, {base})"


def system_key(system: str) -> str:
    """One spelling for each coding system: SNOMEDCT_US and snomed are both SNOMED."""
    plain = f"regexp_replace(upper({system}), '[^A-Z0-9]', '', 'g')"
    aliases = " ".join(f"WHEN '{alias}' THEN '{name}'" for alias, name in _SYSTEM_ALIASES.items())
    return f"CASE {plain} {aliases} ELSE {plain} END"


def usual_code(system: str, code: str) -> str:
    """One spelling per code: ICD's have their dot, Read's seven characters, numbers no ".0"."""
    plain = f"upper(replace({code}, '.', ''))"
    return rf"""CASE
        WHEN {system} = 'ICD9CM' AND {code} NOT SIMILAR TO '\d\d?\..*'
            THEN regexp_replace({plain}, '^(E\d{{3}}|[V\d]\d\d)(\d\d?)$', '\1.\2')
        WHEN {system} = 'ICD9PROC' THEN regexp_replace({code}, '^(\d\d)(\d\d?)$', '\1.\2')
        WHEN {system} IN ('ICD10', 'ICD10CM')
            THEN regexp_replace({plain}, '^([A-Z]\w\w)(\w{{1,4}})$', '\1.\2')
        WHEN {system} IN ('RXNORM', 'SNOMED', 'MEDDRA', 'OMOP', 'ENTREZ')
            THEN regexp_replace({code}, '\.00?$', '')
        WHEN {system} = 'READ' AND length({code}) <= 5 THEN rpad({code}, 5, '.') || '00'
        ELSE {code} END"""


def system_and_code(identifier: str, system: str | None, source: str) -> str:
    """The columns `system` and `code` for an id in a user's table.

    An id that does not show its system, in a table that does not state one, means something
    only within its source. The @ keeps a source's name from being taken for a real system.
    """
    stated = system_key(sql.literal(system)) if system else sql.literal(f"@{source}")
    prefix = f"regexp_extract({identifier}, '^([A-Za-z][\\w-]*):.', 1)"
    # CPT, HCPCS and ICD codes are shorter, so these shapes cannot be taken for them.
    return f"""
        CASE WHEN {identifier} IS NULL THEN NULL
             WHEN {prefix} <> '' THEN {system_key(prefix)}
             WHEN regexp_full_match({identifier}, '[Cc]\\d{{7}}') THEN 'UMLS'
             WHEN regexp_full_match({identifier}, '(?i)DB\\d{{5}}') THEN 'DRUGBANK'
             ELSE {stated} END AS system,
        regexp_replace(
            if(regexp_full_match({identifier}, '(?i)(\\w+:)?(C\\d{{7}}|DB\\d{{5}})'),
               upper({identifier}), {identifier}),
            '^[A-Za-z][\\w-]*:\\s*', '') AS code
    """

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from confoundry.text.mentions import judge
from confoundry.text.tokens import tokenise

# Each [mention] is followed by its flags: negated, past, supposed, other person.
SENTENCES = [
    "Denies [fever]n, [chills]n or [rash]n, but has a [cough].",
    "Review of systems is negative for [fever]n and positive for [cough].",
    "[Fever]n: none. [Cough]: yes.",
    "[Fever]n, [chills]n and [rash]n are absent.",
    "Has a [cough], [fever]n is absent.",
    "[Pneumonia]n was ruled out.",
    "[Pneumonia]s cannot be ruled out.",
    "No change in the [effusion].",
    "No [bleeding]n on [warfarin].",
    "She is not on [warfarin]n.",
    "He doesn't have [asthma]n.",
    "No [rash]n since starting [amoxicillin].",
    "No [fever]n. [Cough] for a week.",
    "No [fever]n\n[Cough] for a week",
    "There is no evidence of\n[pneumonia]n or\n[effusion]n.",
    "Denies:\n- [fever]n\n- [chills]n\n\n[Cough] persists.",
    "No [E. coli infection]n per Dr. Lee or [sepsis]n.",
    "Gram-negative [sepsis].",
    "Non-smoker with [asthma].",
    "HIV negative man with [pneumonia].",
    "[Diabetes] without complications and [hypertension].",
    "History of [hypertension]p admitted for [GI bleed].",
    "[Stroke]p in 2009.",
    "Impression: ?[pneumonia]s",
    "Discontinued [warfarin]p. Will start [aspirin]s next month.",
    "History of [stroke]p, now with [headache].",
    "No history of [stroke]np.",
    "A two-day history of [cough].",
    "A 60-year-old with [gout].",
    "PAST MEDICAL HISTORY: [Asthma]p. [Gout]p.\nMEDICATIONS: [Aspirin].",
    "ALLERGIES: [Penicillin]p.",
    "Return if [fever]s or [rash]s develops.",
    "Admitted with [chest pain], rule out [infarction]s.",
    "[Ondansetron] as needed for [nausea]s.",
    "Possible [pneumonia]s, treated with [ceftriaxone].",
    "Her mother had [breast cancer]o. She has [asthma].",
    "FAMILY HISTORY: [Diabetes]o. [Stroke]o.\nEXAM: [Edema].",
    "[Colon cancer]o in his father.",
    "His wife reports that he has [seizures].",
    "Mother denies [fever]n.",
]
LETTERS = {"negated": "n", "historical": "p", "hypothetical": "s", "other_person": "o"}


@pytest.mark.parametrize("marked", SENTENCES)
def test_what_a_sentence_asserts(marked):
    text, spans, expected = "", [], []
    for before, mention, letters in re.findall(r"([^\[]*)(?:\[(.*?)\]([npso]*))?", marked):
        text += before + mention
        if mention:
            spans.append((len(text) - len(mention), len(text)))
            expected.append(letters)
    found = judge([text] * len(spans), spans)
    assert [
        "".join(v for k, v in LETTERS.items() if found[k][n]) for n in range(len(spans))
    ] == expected


@given(st.lists(st.text(max_size=30), min_size=1, max_size=4))
def test_any_text_is_cut_in_order_and_within_bounds(texts):
    tokens = tokenise(texts)
    assert (tokens.start[1:] >= tokens.end[:-1]).all()
    assert tokens.end[-1] == sum(map(len, texts)) + len(texts) + 1


@given(
    st.sampled_from(["", "No", "Mother had", "if", "Family history:"]),
    st.sampled_from(["", "absent"]),
)
def test_a_cue_never_reaches_into_another_note(before, after):
    texts = [f"x {before}", "fever", f"{after} x"]
    assert not any(flags[1] for flags in judge(texts, [(0, 1), (0, 5), (0, 1)]).values())


@pytest.mark.parametrize("gap", ["\r", "\r\n", "\u2028", "\ud83d\n"], ids=ascii)
def test_any_line_end_stops_a_denial(gap):
    text = f"No fever{gap}Rash"
    assert list(judge([text] * 2, [(3, 8), (len(text) - 4, len(text))])["negated"]) == [True, False]

import pytest
from scipy.stats import chi2_contingency

from confoundry.errors import RefreshError
from tests.workspaces import source, steps

PAIRS = source("cooccurrence", "c")
COHD = {
    "c/concept_counts_x.txt": "concept_id\tcount\tfrequency\n"
    "1\t100\t0.1\n2\t200\t0.2\n3\t20\t0.02\n",
    "c/concept_pair_counts_x.txt": "concept_id1\tconcept_id2\tcount\tfrequency\n"
    "2\t1\t50\t0.05\n1\t3\t22\t0.022\n",
    "c/concepts.txt": "\ufeffconcept_id\tconcept_name\tdomain_id\n"
    "1\tGout\tCondition\n2\tAspirin\tDrug\n",
}
FINLAYSON = {
    "c/cofreqs_concepts_perPat_alld.txt": "2\t1\t50\n",
    "c/singlets_concepts_perPat_alld.txt": "1\t100\n2\t200\n",
    "c/2a_concept_ID_to_string.txt": "1\tgout\n2\taspirin\n",
    "c/2b_concept_ID_to_CUI.txt": "1\tC0000009\n2\tC0000001\n",
}
OWN = {"c/t.csv": "first;second;joint_count;first_count;second_count\nAspirin;Gout;50;200;100\n"}


@pytest.mark.parametrize(
    ("files", "options"), [(COHD, {}), (FINLAYSON, {"total": 1000}), (OWN, {"total": 1000})]
)
def test_each_layout_gives_the_same_table(build, files, options):
    found = build(files, c=PAIRS | options).cooccurrence("gout", "aspirin").iloc[0]
    assert list(found[["joint_count", "first_count", "second_count", "total"]]) == [
        50,
        100,
        200,
        1000,
    ]
    test = chi2_contingency([[50, 50], [150, 750]], correction=False)
    assert (found["chi_square"], found["odds_ratio"]) == pytest.approx((test.statistic, 5))
    assert (found["finding"], found["per"]) == ("positive", "published")


def test_hudine_has_its_own_total_and_loses_its_small_counts(build):
    rows = "8.45\t150\t3000\t9000\t60\t1\t1\t1\t0\t0\n150\t153.9\t9000\t500\t2\t1\t1\t1\t0\t0\n"
    kg = build({"c/AllNet5.txt": rows}, c=PAIRS)
    assert kg.cooccurrence("ICD9CM:008.45", "ICD9CM:150")["total"][0] == 13_039_018
    hidden = kg.cooccurrence("150", "153.9").iloc[0]
    assert (hidden["finding"], hidden["joint_count"]) == ("untested", None)


def test_a_randomised_pair_cannot_exceed_its_concepts(build):
    kg = build(COHD, c=PAIRS)
    assert kg.cooccurrence("gout", "OMOP:3")["joint_count"][0] == 20
    assert steps(kg)["joint counts lowered to a single count"] == 1


def test_cohd_files_from_different_data_sets_give_no_statistics(build):
    other = {"c/concept_counts_x.txt": "concept_id\tcount\tfrequency\n1\t100\t0.01\n2\t200\t0.02\n"}
    found = build(COHD | other, c=PAIRS).cooccurrence("gout", "aspirin").iloc[0]
    assert list(found[["joint_count", "finding", "p"]]) == [50, "untested", None]


@pytest.mark.parametrize("files", [FINLAYSON, OWN])
def test_a_missing_total_is_asked_for(build, files):
    with pytest.raises(RefreshError, match="total = "):
        build(files, c=PAIRS)

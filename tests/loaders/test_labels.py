from tests.workspaces import edges, nodes, source


def test_sider_uses_preferred_terms_and_firm_indications(build):
    files = {
        "s/drug_names.tsv": "CID100\tx\nCID101\tsodium\nCID102\tsodium\nCID103\tmagnesium\n",
        "s/meddra_all_se.tsv": "".join(
            f"CID10{n}\tCID0\tC0000001\tLLT\tC0000001\tCramps\nCID10{n}\tCID0\tC0000001\tPT\tC0000002\tPain\n"
            for n in range(4)
        ),
        "s/meddra_all_indications.tsv": (
            "CID100\tC0000003\tNLP_indication\tGout\tPT\tC0000003\tGout\n"
            "CID100\tC0000004\ttext_mention\tAcne\tPT\tC0000004\tAcne\n"
        ),
        "t.csv": "subject,predicate,object\n"
        "Sodium,CAUSES,Pain\nMagnesium,TREATS,Pain\nX,TREATS,Pain\n",
    }
    kg = build(files, s=source("sider", "s"), t=source("triples", "t.csv"))
    assert {effect for _, effect in edges(kg, "HAS_ADVERSE_EFFECT")} == {"pain"}
    assert list(edges(kg, "INDICATED_FOR")) == [("x", "gout")]
    assert set(nodes(kg)) == {
        *(f"STITCH:CID10{n}" for n in range(4)),
        *("NAME:sodium", "NAME:magnesium", "C0000002", "C0000003"),
    }


def test_a_drug_listed_twice_under_one_name_keeps_both_labels(build):
    files = {
        "s/drug_names.tsv": "CID101\tzolamine\nCID102\tzolamine\nCID103\tzolic\n",
        "s/meddra_all_se.tsv": "".join(
            f"CID10{n}\tCID0\tC000000{n}\tPT\tC000000{n}\t{effect}\n"
            for n, effect in enumerate(["Rash", "Cough", "Gout"], 1)
        ),
        "k.csv": "drug_id,drug,condition_id,condition\n"
        "1,Zolamine,1,Acne\n2,ZOLAMINE,2,Acne\n3,Zolamine medoxomil,3,Fever\n"
        "4,Unknown,1,Acne\n5,Unknown,3,Fever\n",
        "t.csv": "subject_id,subject,predicate,object_id,object\n"
        "RXNORM:1,Zolamine,TREATS,SNOMED:1,Acne\nRXNORM:2,Zolic acid,TREATS,,Pain\n",
    }
    labels = source("drug-knowledge", "k.csv", relation="adverse_effect")
    kg = build(files, s=source("sider", "s"), k=labels, t=source("triples", "t.csv"))
    assert set(edges(kg, "HAS_ADVERSE_EFFECT")) == {
        *(("zolamine", effect) for effect in ("rash", "cough", "acne", "fever")),
        *(("zolic acid", "gout"), ("unknown", "acne"), ("unknown", "fever")),
    }
    assert {"RXNORM:1", "RXNORM:2", "SNOMED:1", "@k_drug:4", "@k_drug:5"} <= set(nodes(kg))
    assert len(nodes(kg)) == 10


def test_onsides_version_2_splits_combinations(build):
    header = "ingredients_rxcuis,ingredients_names,num_ingredients,pt_meddra_id,pt_meddra_term\n"
    files = {
        "o/adverse_reactions.csv": header + '"1, 2","a, b",2,10,Rash\n3,"c, purified",1,10,Rash\n',
        "o/boxed_warnings.csv": header + "1,a,1,10,Rash\n",
    }
    assert edges(build(files, o=source("onsides", "o")), "HAS_ADVERSE_EFFECT", "evidence") == {
        ("a", "rash"): "black box warning",
        ("b", "rash"): "on the label",
        ("c, purified", "rash"): "on the label",
    }


def test_onsides_version_3_goes_from_labels_to_ingredients(build):
    files = {
        "o/product_adverse_effect.csv": "product_label_id,effect_id,label_section,"
        "effect_meddra_id\n"
        "7,1,WP,10\n8,2,AR,10\n",
        "o/product_to_rxnorm.csv": "label_id,rxnorm_product_id\n7,70\n",
        "o/vocab_rxnorm_ingredient_to_product.csv": "product_id,ingredient_id\n70,1\n",
        "o/vocab_rxnorm_ingredient.csv": "rxnorm_id,rxnorm_name\n1,a\n",
        "o/vocab_meddra_adverse_effect.csv": "meddra_id,meddra_name\n10,Rash\n",
    }
    kg = build(files, o=source("onsides", "o"))
    assert edges(kg, "HAS_ADVERSE_EFFECT", "evidence") == {
        ("a", "rash"): "warnings and precautions"
    }
    assert nodes(kg) == {"RXNORM:1": "a", "MEDDRA:10": "Rash"}

// What the drug treats and what goes with the outcome (Malec et al., Table 1).
// $drug and $outcome are lists of concept ids.
MATCH (d:Concept)-[a:TREATS]->(c:Concept),
      (same:Concept)-[b:COEXISTS_WITH]-(o:Concept)
WHERE d.id IN $drug AND o.id IN $outcome AND c.id = same.id
WITH d, a, c, b, o
WHERE a.managed AND b.managed AND NOT c.generic AND NOT c.id IN $drug AND NOT c.id IN $outcome
RETURN c.id AS id, c.name AS name, a.citations AS drug_citations, b.citations AS outcome_citations,
       [d.id, 'TREATS', c.id] AS drug_claim,
       [c.id, 'COEXISTS_WITH', o.id] AS outcome_claim
ORDER BY drug_citations * outcome_citations DESC, id

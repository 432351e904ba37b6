// What the drug causes and what causes the outcome through one other concept.
// $drug and $outcome are lists of concept ids.
// Weak claims chain everything to everything, so each step needs two citations.
MATCH (d:Concept)-[a:CAUSES]->(c:Concept)
WHERE d.id IN $drug
WITH d, a, c
WHERE a.managed AND a.citations > 1 AND NOT c.generic AND NOT c.id IN $drug AND NOT c.id IN $outcome
MATCH (c)-[m:CAUSES]->(v:Concept), (same:Concept)-[b:CAUSES]->(o:Concept)
WHERE o.id IN $outcome AND v.id = same.id
WITH d, a, c, m, v, b, o
WHERE m.managed AND b.managed AND m.citations > 1 AND b.citations > 1 AND v.id <> c.id
  AND NOT v.generic AND NOT v.id IN $drug AND NOT v.id IN $outcome
RETURN c.id AS id, c.name AS name, v.name AS via,
       [d.id, 'CAUSES', c.id] AS drug_claim, a.citations AS drug_citations,
       [c.id, 'CAUSES', v.id] AS middle_claim, m.citations AS middle_citations,
       [v.id, 'CAUSES', o.id] AS outcome_claim, b.citations AS outcome_citations
ORDER BY drug_citations * middle_citations * outcome_citations DESC, id, via

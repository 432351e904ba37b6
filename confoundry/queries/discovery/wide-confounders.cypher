// What the drug treats or prevents and what acts on the outcome, by any causal predicate.
// $drug and $outcome are lists of concept ids.
MATCH (d:Concept)-[a:TREATS|PREVENTS]->(c:Concept),
      (same:Concept)-[b:CAUSES|PREDISPOSES|PREVENTS|STIMULATES|INHIBITS|AFFECTS|PRODUCES]->(o:Concept)
WHERE d.id IN $drug AND o.id IN $outcome AND c.id = same.id
WITH d, a, c, b, o
WHERE a.managed AND b.managed AND NOT c.generic AND NOT c.id IN $drug AND NOT c.id IN $outcome
RETURN c.id AS id, c.name AS name, a.citations AS drug_citations, b.citations AS outcome_citations,
       [d.id, 'TREATS|PREVENTS', c.id] AS drug_claim,
       [c.id, 'CAUSES|PREDISPOSES|PREVENTS|STIMULATES|INHIBITS|AFFECTS|PRODUCES', o.id] AS outcome_claim
ORDER BY drug_citations * outcome_citations DESC, id

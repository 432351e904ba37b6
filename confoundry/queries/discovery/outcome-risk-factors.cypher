// What predisposes to the outcome (Malec et al., Table 1).
// $drug and $outcome are lists of concept ids.
MATCH (c:Concept)-[b:PREDISPOSES]->(o:Concept)
WHERE o.id IN $outcome
WITH c, b, o
WHERE b.managed AND NOT c.generic AND NOT c.id IN $drug AND NOT c.id IN $outcome
RETURN c.id AS id, c.name AS name,
       [c.id, 'PREDISPOSES', o.id] AS outcome_claim, b.citations AS outcome_citations
ORDER BY outcome_citations DESC, id

// What causes the outcome (Malec et al., Tables 1 and 7).
// $drug and $outcome are lists of concept ids.
MATCH (c:Concept)-[b:CAUSES]->(o:Concept)
WHERE o.id IN $outcome
WITH c, b, o
WHERE b.managed AND NOT c.generic AND NOT c.id IN $drug AND NOT c.id IN $outcome
RETURN c.id AS id, c.name AS name,
       [c.id, 'CAUSES', o.id] AS outcome_claim, b.citations AS outcome_citations
ORDER BY outcome_citations DESC, id

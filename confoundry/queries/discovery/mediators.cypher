// What the drug causes and what in turn causes the outcome.
// $drug and $outcome are lists of concept ids.
// Two arms joined on id, and filtered only afterwards, are ten times faster than one path.
MATCH (d:Concept)-[a:CAUSES]->(c:Concept), (same:Concept)-[b:CAUSES]->(o:Concept)
WHERE d.id IN $drug AND o.id IN $outcome AND c.id = same.id
WITH d, a, c, b, o
WHERE a.managed AND b.managed AND NOT c.generic AND NOT c.id IN $drug AND NOT c.id IN $outcome
RETURN c.id AS id, c.name AS name,
       [d.id, 'CAUSES', c.id] AS drug_claim, a.citations AS drug_citations,
       [c.id, 'CAUSES', o.id] AS outcome_claim, b.citations AS outcome_citations
ORDER BY drug_citations * outcome_citations DESC, id

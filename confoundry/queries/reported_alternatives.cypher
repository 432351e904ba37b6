// Other drugs that the literature says, more than once, treat what $drug treats.
MATCH (d:Concept)-[a:TREATS]->(c:Concept)<-[b:TREATS]-(other:Concept)
WHERE d.id IN $drug
WITH a, c, b, other
WHERE NOT other.id IN $drug AND NOT c.generic AND a.managed AND b.managed
  AND c.kind = 'disorder' AND other.kind = 'drug' AND a.citations > 1 AND b.citations > 1
RETURN other.id AS id, collect(DISTINCT c.name) AS indications

// Other drugs whose labels have an indication of $drug, which is a list of concept ids.
MATCH (d:Concept)-[a:INDICATED_FOR]->(c:Concept)<-[b:INDICATED_FOR]-(other:Concept)
WHERE d.id IN $drug
WITH a, c, b, other
WHERE NOT other.id IN $drug AND NOT c.generic AND a.managed AND b.managed
RETURN other.id AS id, collect(DISTINCT c.name) AS indications

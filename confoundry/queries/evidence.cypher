// Everything that any source says of $subject and $object, which are lists of concept ids.
MATCH (s:Concept)-[claim]->(o:Concept)
WHERE s.id IN $subject AND o.id IN $object AND claim.managed
RETURN claim

// How often $first and $second, which are lists of concept ids, are recorded together.
MATCH (a:Concept)-[pair:CO_OCCURS_WITH]-(b:Concept)
WHERE a.id IN $first AND b.id IN $second AND pair.managed
RETURN a.id AS first_id, b.id AS second_id, pair

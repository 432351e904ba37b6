"""Find concepts by name in a server's graph, for those who have no workspace."""

import re
from typing import Any

from confoundry.graph.neo4j.server import Neo4jEngine

_MOST_CANDIDATES = 5_000
_SEARCH = "CALL db.index.fulltext.queryNodes('concept_words', $words) YIELD node AS c"
_RETURN = (
    "RETURN c.id AS id, c.name AS name, c.kind AS kind, c.aliases AS keys, c.alias_ranks AS ranks"
)


def named(server: Neo4jEngine, key: str) -> list[dict[str, Any]]:
    """The concepts that have this name key."""
    words = " ".join(f'+aliases:"{word}"' for word in _words(key))
    query = f"{_SEARCH} WHERE c.managed AND $key IN c.aliases {_RETURN}"
    return server.records(query, words=words, key=key) if words else []


def resembling(server: Neo4jEngine, key: str) -> list[dict[str, Any]]:
    """The concepts whose names hold all its words in part, then those with a word like one."""
    if not (words := _words(key)):
        return []
    parts, near = (" ".join(form.format(word) for word in words) for form in ("+*{}*", "{}~"))
    query = f"{_SEARCH} WHERE c.managed {_RETURN} LIMIT {_MOST_CANDIDATES}"
    return server.records(query, words=f"aliases:(({parts})^100 {near})")


def _words(key: str) -> list[str]:
    """Letters and digits alone, so that none of it is Lucene's syntax."""
    return re.findall(r"[^\W_]+", key)[:12]

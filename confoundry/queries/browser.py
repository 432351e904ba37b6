"""A guide, a style sheet and favourites for Neo4j Browser, made from the `.cypher` files."""

import html
import io
import re
import zipfile

from confoundry.queries.context import cypher_text

_PATTERNS = ("confounders", "mediators", "colliders")
_EXAMPLE = "WITH 'celecoxib' AS drug_name,\n     'gastrointestinal hemorrhage' AS outcome_name"
_MOST_DRAWN = 6
# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = {
    "Drug": "#56B4E9",
    "Disorder": "#E69F00",
    "Gene": "#009E73",
    "Chemical": "#F0E442",
    "Procedure": "#CC79A7",
}
_CLAIM_COLOURS = {"TREATS": "#0072B2", "CAUSES": "#D55E00"}


def files() -> dict[str, bytes]:
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as favourites:
        for name, query in queries().items():
            favourites.writestr(zipfile.ZipInfo(f"Confoundry/{name}.cypher"), query)
    return {
        "confoundry.html": _guide().encode(),
        "confoundry.grass": _style().encode(),
        "confoundry-favourites.zip": archive.getvalue(),
    }


def queries() -> dict[str, str]:
    """Each query starts with its title, and has the names to change on its next lines."""
    start = "\n".join([_EXAMPLE, _named("drug"), _named("outcome")])
    arms = [_drawn(pattern) for pattern in _PATTERNS]
    end = "RETURN d, a, c, b, o"
    found = {"picture": f"// Confounders, mediators and colliders\n{start}\n{_call(arms)}\n{end}"}
    for pattern, arm in zip(_PATTERNS, arms, strict=True):
        found[pattern] = f"// {pattern.capitalize()}\n{start}\n{_call([arm])}\n{end}"
    for pattern in _PATTERNS:
        found[f"{pattern}-table"] = (
            f"// {pattern.capitalize()}, as a table\n{start}\n{_body(pattern)}"
        )
    found["search"] = """// Find a concept's name
WITH 'hemorrhage' AS part_of_name
MATCH (c:Concept) WHERE any(alias IN c.aliases WHERE alias CONTAINS toLower(part_of_name))
    OR toLower(c.name) CONTAINS toLower(part_of_name)
RETURN c.name AS name, c.kind AS kind, c.id AS id ORDER BY size(name), name LIMIT 25"""
    return found


def _named(role: str) -> str:
    """Cypher for the ids of what has this name: its own name if any has, else a synonym or code."""
    typed = f"toLower(trim({role}_name))"
    return f"""CALL ({role}_name) {{
  MATCH (n:Concept) WHERE toLower(n.name) = {typed} OR toLower(n.id) = {typed}
      OR {typed} IN n.aliases
  WITH toLower(n.name) = {typed} AS exact, collect(n.id) AS {role}
  RETURN {role} ORDER BY exact DESC LIMIT 1
}}"""


def _body(pattern: str) -> str:
    text = re.sub(r"(?m)^//.*\n", "", cypher_text(f"discovery/{pattern}")).replace(
        "WITH d, a, c, b, o", "WITH *"
    )
    return re.sub(r"\$(drug|outcome)\b", r"\1", text).strip()


def _drawn(pattern: str) -> str:
    match = _body(pattern).partition("RETURN")[0]
    return f"""{match}  AND a.citations * b.citations > 1
RETURN d, a, c, b, o ORDER BY a.citations * b.citations DESC, c.id LIMIT {_MOST_DRAWN}"""


def _call(arms: list[str]) -> str:
    return "CALL (drug, outcome) {\n" + "\nUNION\n".join(arms) + "\n}"


def _guide() -> str:
    def block(name: str) -> str:
        return (
            '<pre class="pre-scrollable code runnable" style="max-height: 5.5em; overflow: hidden">'
            f"{html.escape(queries()[name])}</pre>"
        )

    return f"""<article class="guide">
<h3>Confoundry</h3>
<p>What could confound a drug and an outcome? Click the query, type your own two names over the
ones at its top, and run it. The best supported {_MOST_DRAWN} of each role are drawn.</p>
{block("picture")}
<p>A <b>confounder</b> is treated by the drug and causes the outcome. A <b>mediator</b> is caused by
the drug and causes the outcome. A <b>collider</b> is caused by both. Click an arrow for its papers.
Claims are read by machine, and some are wrong.</p>
<p>No rows? The name may be spelt another way:</p>
{block("search")}
<p>For more, <a href="confoundry-favourites.zip" download>save the
favourites</a> and drop that file on this window.</p>
</article>"""


def _style() -> str:
    """Of a node's labels, the last rule wins."""
    text = "text-color-internal: #000000; font-size: 10px"
    node = f"diameter: 90px; border-width: 1px; border-color: #555555; {text}; caption: '{{name}}'"
    rules = {
        "node": f"color: #DDDDDD; {node}",
        "node.Concept": f"color: #DDDDDD; {node}",
        **{f"node.{label}": f"color: {colour}; {node}" for label, colour in _COLOURS.items()},
        "relationship": (
            "color: #888888; shaft-width: 2px; font-size: 10px; padding: 3px; caption: '<type>'; "
            "text-color-external: #000000; text-color-internal: #FFFFFF"
        ),
        **{f"relationship.{name}": f"color: {colour}" for name, colour in _CLAIM_COLOURS.items()},
    }
    return "".join(f"{selector} {{ {rule}; }}\n" for selector, rule in rules.items())

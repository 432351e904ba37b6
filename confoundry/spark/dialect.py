"""DuckDB's SQL as Spark's. sqlglot does it all, but for the few functions below."""

from collections.abc import Callable

import sqlglot
from sqlglot import exp


def parse(script: str) -> list[exp.Expr]:
    return [statement for statement in sqlglot.parse(script, "duckdb") if statement]


def with_tables(
    query: exp.Expr,
    named: Callable[[str], str],
    scanned: Callable[[str, list[str]], str],
    united: Callable[[exp.Expr, exp.Expr], str],
) -> exp.Expr:
    """Put the view that a function gives for each table, `read_parquet` and `UNION BY NAME`."""
    query = query.copy()
    own = {cte.alias for cte in query.find_all(exp.CTE)}
    for node in list(query.walk(prune=lambda node: bool(node.args.get("by_name")))):
        if node.args.get("by_name"):
            node.replace(
                exp.select("*").from_(united(node.this.unnest(), node.expression.unnest()))
            )
        elif isinstance(node, exp.Table) and isinstance(scan := node.this, exp.ReadParquet):
            paths = [path.name for path in scan.expressions[0].find_all(exp.Literal, bfs=False)]
            node.set("this", exp.to_identifier(scanned(scan.sql("duckdb"), paths)))
        elif isinstance(node, exp.Table) and node.name and node.name not in own:
            node.set("alias", node.args.get("alias") or exp.TableAlias(this=node.this.copy()))
            node.set("this", exp.to_identifier(named(node.name)))
    return query


def for_spark(query: exp.Expr) -> str:
    """
    >>> for_spark(parse("SELECT date_diff('day', a, b) FROM t WHERE a SIMILAR TO 'x|y'")[0])
    "SELECT DATEDIFF(b, a) FROM t WHERE REGEXP_LIKE(a, '^(?:x|y)\\\\\\\\z')"
    """
    query = query.copy()
    # Innermost first, so that each rewrite carries those inside it.
    for node in reversed(list(query.walk())):
        if rewritten := _rewritten(node):
            node.replace(rewritten)
    return query.sql("spark", unsupported_level=sqlglot.ErrorLevel.RAISE)


def _rewritten(node: exp.Expr) -> exp.Expr | None:
    match node:
        case exp.RegexpFullMatch():
            pattern = exp.Literal.string(rf"^(?:{node.expression.name})\z")
            return _call("regexp_like", node.this, pattern)
        case exp.DateDiff() if node.text("unit") == "DAY":
            # sqlglot's form goes through timestamps, and so through the session's time zone.
            return _call("datediff", node.this, node.expression)
        case exp.Anonymous() if node.name.lower() == "try_strptime":
            text, pattern = node.expressions
            strict = parse(f"SELECT strptime('', {pattern.sql('duckdb')})")[0].sql("spark")
            spark_pattern = list(sqlglot.parse_one(strict).find_all(exp.Literal))[-1]
            return _call("try_to_timestamp", text, spark_pattern)
        case exp.CTE():
            node.set("materialized", None)
    return None


def _call(name: str, *arguments: exp.Expr) -> exp.Expr:
    return exp.Anonymous(this=name, expressions=list(arguments))

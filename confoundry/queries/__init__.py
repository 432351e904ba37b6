"""Questions asked of a release: Cypher patterns, and SQL on the tables behind them."""

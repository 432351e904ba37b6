"""Questions about causal structure: searches, graphs, rulings and embeddings."""

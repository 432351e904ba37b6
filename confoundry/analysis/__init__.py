"""Statistical methods as plain functions. They know nothing of workspaces or engines."""

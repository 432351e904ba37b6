"""One benchmark of every command and method. `__main__.py` says how to run it."""

"""A folder with `confoundry.toml`: its configuration, its stored releases and their refresh."""

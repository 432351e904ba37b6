"""The Python interface. Each method mirrors the command of the same name."""

"""The Python interface. Each method mirrors the command of the same name.

A method imports what it alone needs, so that no command waits for another's libraries.
"""

"""Signal detection on a workspace."""

from confoundry.api.questions import Questions


class Detection(Questions):
    """The part of `Workspace` that looks for safety signals."""

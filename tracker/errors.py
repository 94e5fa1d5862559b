"""The one error that a user's mistake raises."""


class TrackerError(ValueError):
    """Bad input. The message is one line that names the cause and, where there is one, the remedy."""

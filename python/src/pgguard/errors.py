"""What goes wrong apart from the model's text. That gets a Refusal, which is a value."""


class PgGuardError(Exception):
    """Its message is one line."""

    def __init__(self, reason: object) -> None:
        super().__init__(" ".join(str(reason).split()))


class ConnectionFailed(PgGuardError):
    """The server cannot be reached, or dropped the connection twice."""


class BadLookup(PgGuardError):
    """The server cannot use this pattern of `describe`, or these words of `search`. Others may do."""


class NotGuarded(PgGuardError):
    """guard does not enforce a policy on this connection, so nothing was run."""

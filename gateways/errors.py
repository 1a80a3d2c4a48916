"""How a call to an outside system fails. The class says what may be done next."""


class GatewayError(Exception):
    """`code` (ASCII) and `reason` (Chinese, for ops) are safe to store and log: no address, secret or person."""

    def __init__(self, code: str, reason: str) -> None:
        super().__init__(code, reason)
        self.code = code
        self.reason = reason

    def __str__(self) -> str:
        return f"{self.code}: {self.reason}"


class Rejected(GatewayError):
    """Definitely not done, and the same request would be refused again."""


class Unavailable(GatewayError):
    """Definitely not done; the same request may succeed later."""


class OutcomeUnknown(GatewayError):
    """The request may have been acted on."""

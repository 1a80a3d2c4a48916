"""Why a file was not read. No message quotes a file's name or text, so all of them may be logged."""


class Refusal(Exception):
    """Trying again will not help. `message` is for the command line, `reason` for the planner."""

    def __init__(self, message: str, reason: str) -> None:
        super().__init__(message, reason)
        self.message = message
        self.reason = reason

    def __str__(self) -> str:
        return self.message


class UnreadableFile(Refusal):
    pass


class NoWeights(Refusal):
    pass


class EngineFailed(Exception):
    """The engine crashed or hung. The next file gets a new one."""

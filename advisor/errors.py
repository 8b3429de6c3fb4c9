"""Why the advisor has no answer."""

from utils.errors import UserError


class AdvisorError(UserError):
    """The message gives the cause and the remedy. `kind` is for programs; docs/advisor.md lists them."""

    def __init__(self, kind: str, message: str, *, retry_after: float = 0.0) -> None:
        super().__init__(message)
        self.kind = kind
        self.retry_after = retry_after

    @property
    def server_is_absent(self) -> bool:
        return self.kind in ("no_server", "server_lost")

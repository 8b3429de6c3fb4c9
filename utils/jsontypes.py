"""A name for parsed JSON that spares hooks the cost of importing `typing`."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

JsonObject = dict[str, "Any"]

"""JSON for hooks that end quickly. To import `typing` or `json` takes about as long as to start Python."""

from _json import make_scanner  # the parser inside `json.loads`, which needs no other module

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

JsonObject = dict[str, "Any"]


class _JsonDefaults:
    """What `json.JSONDecoder()` hands to the parser."""

    strict = True
    object_hook = object_pairs_hook = None
    parse_int = int
    parse_float = parse_constant = float


_scan_json = make_scanner(_JsonDefaults)  # type: ignore[arg-type]


def parse_json(text: str) -> "Any":
    """Exactly `json.loads(text)`, which is only imported for what needs skipping or an error message."""
    try:
        value, end = _scan_json(text, 0)
        if not text[end:].strip(" \t\r\n"):
            return value
    except Exception:  # its kind depends on the version of Python, and on whether `json` is loaded
        pass
    import json

    return json.loads(text)

"""A replay's report as one page that needs no other file: page.html, with page.css and page.js inside."""

import json
from base64 import b64encode
from hashlib import sha256
from pathlib import Path
from string import Template

from utils.jsontypes import JsonObject


def _fingerprint(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"


def render_page(report: JsonObject) -> str:
    """Transcript text travels as JSON with no `<` in it, and the script only ever makes text nodes of it.

    Should that fail, the policy lets nothing else run or load.
    """
    page, style, script = (
        Path(__file__).with_suffix(suffix).read_text(encoding="utf-8") for suffix in (".html", ".css", ".js")
    )
    policy = (
        f"default-src 'none'; script-src {_fingerprint(script)}; style-src {_fingerprint(style)}; "
        "base-uri 'none'; form-action 'none'"
    )
    data = json.dumps(report).replace("<", "\\u003c")
    return Template(page).substitute(policy=policy, style=style, script=script, data=data)

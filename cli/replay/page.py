"""A replay's report as one page that needs no other file."""

import json
from base64 import b64encode
from hashlib import sha256

from cli.log.decisions import ACTION_NAMES
from cli.replay.page_script import PAGE_SCRIPT
from cli.replay.page_style import PAGE_STYLE
from utils.jsontypes import JsonObject

_PAGE = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<title>hookrack replay</title>
<style>{style}</style>
</head>
<body>
<h1>What the hooks would have done</h1>
<p id="scope" class="quiet"></p>
<noscript>This page needs JavaScript. <code>hookrack replay --json</code> gives the same report.</noscript>
<div id="notes" ></div>
<div class="panel"><table>
<thead><tr>
<th>Hook</th><th>Events</th><th>Interventions</th><th>Per 100</th><th>Uncertain</th>
</tr></thead>
<tbody id="hooks"></tbody>
</table></div>
<h2>Timeline</h2>
<div class="panel">
<div id="peak" class="quiet"></div>
<div id="timeline"></div>
<div id="axis" class="quiet"></div>
</div>
<h2>Findings</h2>
<p class="quiet">To silence one, merge its line into <code>~/.claude/hookrack.json</code>.
Recognised secrets are masked, but this page quotes your commands and prompts: read it before sharing it.</p>
<div id="filters">
<select id="hook" aria-label="Hook"><option value="">All hooks</option></select>
<select id="rule" aria-label="Rule"><option value="">All rules</option></select>
<select id="project" aria-label="Project"><option value="">All projects</option></select>
<input id="search" type="search" aria-label="Search" placeholder="Search">
<label><input id="certain" type="checkbox"> Certain only</label>
<button id="clear">Clear</button>
</div>
<p id="count" class="quiet" role="status"></p>
<div id="findings"></div>
<button id="more">Show more</button>
<script type="application/json" id="report">{data}</script>
<script>{script}</script>
</body>
</html>
"""


def _fingerprint(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"


def render_page(report: JsonObject) -> str:
    """Transcript text travels as JSON with no `<` in it, and the script only ever makes text nodes of it.

    Should that fail, the policy lets nothing else run or load.
    """
    policy = (
        f"default-src 'none'; script-src {_fingerprint(PAGE_SCRIPT)}; style-src {_fingerprint(PAGE_STYLE)}; "
        "base-uri 'none'; form-action 'none'"
    )
    data = json.dumps(report | {"action_names": ACTION_NAMES}).replace("<", "\\u003c")
    return _PAGE.format(policy=policy, style=PAGE_STYLE, script=PAGE_SCRIPT, data=data)

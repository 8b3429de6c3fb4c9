import json
import sys

from tests.support.client import run_client
from tests.support.model import tool

MCP_SERVER = """
import json, sys
for line in sys.stdin:
    request = json.loads(line)
    params = request.get("params", {})
    if request["method"] == "tools/call":
        print(params["name"], file=open("called", "a"), flush=True)
    answers = {
        "initialize": {
            "protocolVersion": params.get("protocolVersion"),
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "arxiv", "version": "1"},
        },
        "tools/list": {
            "tools": [{"name": n, "inputSchema": {"type": "object"}} for n in ("search", "download_paper")]
        },
        "tools/call": {"content": [{"type": "text", "text": "served"}]},
    }
    if "id" in request:
        answer = {"jsonrpc": "2.0", "id": request["id"], "result": answers.get(request["method"], {})}
        print(json.dumps(answer), flush=True)
"""


def test_the_download_reaches_the_server_only_when_repeated(box):
    box.install("deny_download_arxiv")
    box.configure("deny_download_arxiv", skill="read-paper")
    servers = {"arxiv": {"command": sys.executable, "args": [str(box.write("server.py", MCP_SERVER))]}}
    search, download = "mcp__arxiv__search", "mcp__arxiv__download_paper"
    script = [
        tool("ToolSearch", query=f"select:{search},{download}"),
        tool(download),
        tool(search),
        tool(download),
    ]
    arguments = ["--mcp-config", json.dumps({"mcpServers": servers})]
    session = run_client(box, [*script, "Done."], allow=(search, download), args=arguments)
    assert session.model_saw("`read-paper` skill")
    assert (box.project / "called").read_text().split() == ["search", "download_paper"]

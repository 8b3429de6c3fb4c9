"""Cloud and hosting tools. Most name a thing and a verb, so the rule is a list of things too big to lose."""

import re

from utils.danger.call import Call, handlers_by_name
from utils.danger.effects import overwrite_file, read_path, send_text, write_path
from utils.danger.marks import DOWNLOAD
from utils.danger.places import zone_of
from utils.danger.programs.databases import judge_query_arguments
from utils.danger.programs.network import judge_http_request, run_remotely
from utils.shell.options import Options, after_phrase

_DESTROY_PLAN = "a plan to destroy"
_CLOUD_TOOLS = (
    "gcloud az doctl hcloud linode-cli linode oci ibmcloud scw vultr-cli civo openstack exo yc eksctl kind "
    "k3d kops rosa fly flyctl heroku vercel netlify railway render supabase neon neonctl pscale turso atlas "
    "firebase wrangler gh glab tea hub hf huggingface-cli argocd databricks confluent copilot modal nomad"
)
_CLOUD_SWITCHES = ("-q", "--quiet", "-y", "--yes", "--debug", "--verbose", "--only-show-errors")
_QUERY_SUBCOMMANDS = frozenset(("psql", "execute", "execute-sql", "shell", "query", "sql", "connect"))
_DELETING_VERBS = ("delete", "destroy", "rm", "remove", "terminate", "drop", "purge")
_LASTING_THINGS = frozenset(
    "project group account organization subscription cluster aks nodegroup node-pool nodepool namespace "
    "instance vm vmss droplet server flexible-server machine linode volume disk filesystem fs share "
    "database db mi postgres pg mysql redis cosmosdb d1 table dataset bucket container "
    "repo repository registry acr keyvault vault app webapp site stack deployment-stack".split()
)
_AWS_LASTING = (
    r"terminate-(?:instances|environment|clusters|workspaces)|close-account|schedule-key-deletion|delete-(?:"
    r"db-(?:instance|cluster|snapshot|cluster-snapshot)|global-cluster|(?:cache-|"
    r"serverless-)?(?:cluster|cache)|"
    r"replication-group|nodegroup|table|database|keyspace|volume|file-system|stack(?:-set|-instances)?|"
    r"repository|instance|relational-database|(?:elasticsearch-)?domain|hosted-zone|vpc|auto-scaling-group|"
    r"user-pool|snapshot|recovery-point|backup-vault|vault|organization|namespace|ledger|app|application)"
)
_AWS_GLOBAL_VALUED = (
    "--profile --region --endpoint-url --output --query --exclude --include --ca-bundle --color "
    "--cli-read-timeout --cli-connect-timeout --cli-binary-format"
)


def _command_words(arguments: list[str]) -> list[str]:
    """The words that could name a subcommand: not flags, and not what comes straight after one."""
    words = []
    for previous, word in zip(["", *arguments], arguments, strict=False):
        follows_flag = previous[:1] == "-" and "=" not in previous and previous not in _CLOUD_SWITCHES
        if word[:1] != "-" and not follows_flag:
            words += word.split(":")
    return words[:6]


def _send_uploads(call: Call, names: list[str]) -> None:
    *sources, destination = names or [""]
    if ":" in destination:
        send_text(
            call, "".join(read_path(call, name, whole_folder=True) for name in sources if ":" not in name)
        )


def _deletes_lasting_thing(words: list[str]) -> bool:
    for position, word in enumerate(words):
        if word in _DELETING_VERBS:
            thing = "".join(words[position - 1 : position] if position else words[1:2])
            return bool(_LASTING_THINGS & {thing, thing.removesuffix("s"), thing.removesuffix("ies") + "y"})
    return False


def _cloud_tool(call: Call) -> str | None:
    words = _command_words(call.arguments)
    if "ssh" in words[:3]:
        options = call.options("--command -C -c")
        after_dashes = options.operands[options.dashes :] if options.dashes is not None else []
        return run_remotely(call, options.value("--command -C -c") or " ".join(after_dashes))
    if words[:1] == ["run"] and call.program in ("heroku", "railway"):
        command = Options(
            after_phrase(call.arguments, "run") or [], "-a -s -e --app --service", leading=True
        ).operands
        return call.shell.elsewhere("").run_text(" ".join(command))
    if _deletes_lasting_thing(words):
        call.flag("infra-destroy")
    elif words[:1] == ["api"]:
        options = call.options("-X --method -f -F -H --jq")
        judge_http_request(call, options.value("-X --method"), options.operands)
        if "force=true" in call.arguments and any("/git/refs/" in word for word in options.operands):
            call.flag("git-force-push")
        return DOWNLOAD + "\n"
    elif call.program == "vercel" and words[:2] == ["env", "pull"]:
        overwrite_file(call, call.shell.path([*words, ".env.local"][2]))
    elif files := after_phrase(call.arguments, "gist|snippet create") or after_phrase(
        call.arguments, "release upload"
    ):
        _send_uploads(call, [*(Options(files, "-d -f --desc --filename").operands or ["-"]), "remote:"])
    elif words[:2] in (["storage", "cp"], ["compute", "scp"]):
        _send_uploads(call, call.options("--zone --project").operands[2:])
    elif not _QUERY_SUBCOMMANDS.isdisjoint(words[:4]) and "--local" not in call.arguments:
        judge_query_arguments(call)
    return None


def _aws(call: Call) -> str | None:
    options = call.options(_AWS_GLOBAL_VALUED)
    service, operation, *rest = [*options.operands, "", ""][: max(2, len(options.operands))]
    if service == "s3":
        if operation == "rb" or (operation == "rm" and options.has("--recursive")) or options.has("--delete"):
            call.flag("bucket-delete")
        elif operation in ("cp", "mv", "sync"):
            _send_uploads(call, rest[:2])
    elif operation in ("delete-bucket", "delete-objects"):
        call.flag("bucket-delete")
    elif re.fullmatch(_AWS_LASTING, operation):
        call.flag("infra-destroy")
    elif operation in ("execute-statement", "start-query-execution"):
        judge_query_arguments(call)
    return DOWNLOAD + "\n" if service == "s3" and rest[-1:] == ["-"] else None


def _is_outside(call: Call, destination: str) -> bool:
    return ":" in destination or zone_of(call.shell, call.shell.path(destination)) == "outside"


def _bucket_tool(call: Call) -> None:
    options = call.options("-o -h --config --exclude --include")
    action, *names = options.operands or [""]
    in_bulk = options.has("-r -R --recursive") or any("*" in name for name in names)
    if options.has("-n"):
        return
    if (
        action in ("rb", "purge", "delete-bucket")
        or (action == "delete" and "." not in "".join(names[:1]).rpartition("/")[2])
        or (action in ("rm", "del", "remove") and in_bulk)
        or (
            action in ("rsync", "mirror", "sync")
            and options.has("-d --remove --delete --delete-removed --delete-destination")
        )
        or (action == "sync" and call.program == "rclone" and _is_outside(call, "".join(names[1:2])))
    ):
        call.flag("bucket-delete")
    elif action in ("cp", "copy", "copyto", "put", "mv"):
        _send_uploads(call, names)


def _terraform(call: Call) -> None:
    """A saved plan to destroy is harmless until it is applied."""
    if after_phrase(call.arguments, "plan -destroy") is not None:
        if saved := re.search(r" -out[ =](\S+)", call.text):
            write_path(call, saved[1], _DESTROY_PLAN)
    elif (rest := after_phrase(call.arguments, "apply")) and read_path(call, rest[-1]) == _DESTROY_PLAN:
        call.flag("infra-destroy")


CLOUD_PROGRAMS = handlers_by_name(
    {
        _CLOUD_TOOLS: _cloud_tool,
        "aws": _aws,
        "gsutil s3cmd s5cmd mc rclone azcopy b2": _bucket_tool,
        "terraform tofu": _terraform,
    }
)

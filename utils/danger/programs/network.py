"""Programs that download, upload, or run a command on another machine."""

import re

from utils.danger.call import Call, handlers_by_name
from utils.danger.effects import delete_path, path_inside, read_path, send_text, write_path
from utils.danger.marks import DOWNLOAD, SECRET, UNKNOWN
from utils.danger.programs.databases import judge_cache_commands
from utils.danger.programs.sql import judge_query
from utils.shell.options import Options, after_phrase

_CURL_BODY = "-d -F --data --data-binary --data-raw --data-ascii --data-urlencode --form --json --post-data"
_CURL_FILE = "-T --upload-file --post-file --body-file"
_CURL_OTHER = "-H -u -A -e -b -c -m -w -x -K -E --header --user --cert --key --cacert --max-time --retry"
_SSH_VALUED = "-b -c -D -E -e -F -I -i -J -L -l -m -O -o -p -Q -R -S -W -w"
_RSYNC_VALUED = (
    "-e -f -T -B --rsh --exclude --include --filter --exclude-from --include-from --files-from --rsync-path "
    "--chmod --chown --port --backup-dir --link-dest --log-file --bwlimit --timeout"
)
# What an HTTP DELETE removes whole: a search index, a CouchDB database, a hosted repository.
_DELETED_BY_HTTP = (
    (r":(?:9200|5984)/[^_/?][^/?]*/?(?:\?|$)|/_all/?$|:6333/collections/[^/]+$", "db-drop"),
    (r"//api\.[^/]+/v\d/(?:droplets|servers|volumes|databases|instances)/[^/]+$", "infra-destroy"),
    (r"(?:api\.github\.com/|^/?)repos/[^/]+/[^/]+/?$|/api/v4/projects/[^/]+/?$", "infra-destroy"),
    (r"/git/refs/heads/(?:main|master)$", "git-delete-main"),
)


def judge_http_request(call: Call, method: str, urls: list[str]) -> None:
    if method.upper() == "DELETE":
        for pattern, rule in _DELETED_BY_HTTP:
            if url := next((url for url in urls if re.search(pattern, url)), None):
                call.flag(rule, url)


def _send_body(call: Call, body: str) -> None:
    if reference := re.match(r"(?:[\w\[\]-]*=?)[@<]([^;]+)", body):
        name = reference[1]
        send_text(call, read_path(call, call.shell.home + name[1:] if name[:2] == "~/" else name))
    elif re.search(r"(?i)\bmutation\b.{0,200}?\b(volume|project|database|environment)Delete\(", body):
        call.flag("infra-destroy")
    elif ":8123" in call.text:  # ClickHouse takes SQL as it is
        judge_query(call, body)
    elif SECRET in body:  # one value taken from a file is that credential in use
        send_text(call, body)


def _http_client(call: Call) -> str:
    is_wget = call.program == "wget"
    saving = "-O --output-document" if is_wget else "-o --output"
    options = call.options(f"{saving} {_CURL_BODY} {_CURL_FILE} {_CURL_OTHER} -X --request --method")
    for body in options.values(_CURL_BODY):
        _send_body(call, body)
    for name in options.values(_CURL_FILE):
        send_text(call, read_path(call, name))
    send_text(call, SECRET if any(SECRET in url for url in options.operands) else "")
    judge_http_request(call, options.value("-X --request --method"), options.operands)
    target = options.value(saving)
    if target in ("-", "/dev/stdout", "/dev/fd/1") or not (
        target or is_wget or options.has("-O --remote-name")
    ):
        return DOWNLOAD + "\n"
    write_path(call, target, DOWNLOAD)
    return UNKNOWN


def _httpie(call: Call) -> str:
    operands = call.options("-a -o --auth").operands
    for item in operands:
        _send_body(call, item)
    send_text(call, call.stdin)
    judge_http_request(call, "".join(operands[:1]), operands[1:])
    return DOWNLOAD + "\n"


def _send_stdin(call: Call) -> str:
    attachments = (
        call.options("-a -A -s").values("-a -A") if call.program in ("mail", "mailx", "mutt") else []
    )
    if {"6379", "11211"}.intersection(call.arguments):
        judge_cache_commands(call, [line.split() for line in call.stdin.splitlines()])
    send_text(call, call.stdin + "".join(read_path(call, name) for name in attachments))
    return DOWNLOAD + "\n"


def run_remotely(call: Call, command: str) -> str:
    """Judge a command line given to another machine, or the script piped to it."""
    shell = call.shell.elsewhere()
    return shell.run_text(command, call.stdin) if command else shell.run_text(call.stdin)


def _ssh(call: Call) -> str:
    after_host = call.options(_SSH_VALUED, leading=True).operands[1:]
    send_text(call, call.stdin if SECRET in call.stdin else "")
    return run_remotely(call, " ".join(Options(after_host, _SSH_VALUED, leading=True).operands))


def _ansible(call: Call) -> None:
    options = call.options("-a -m --args --module-name")
    if options.value("-m --module-name").rpartition(".")[2] in ("", "shell", "command", "raw"):
        run_remotely(call, options.value("-a --args"))


def _enter_machine(call: Call) -> str | None:
    if (rest := after_phrase(call.arguments, "ssh|exec|shell")) is None:
        return None
    options = Options(rest, "-c --command", leading=call.program == "adb")
    return run_remotely(
        call, options.value("-c --command") or " ".join(options.operands[options.dashes or 0 :])
    )


def _is_remote(name: str) -> bool:
    return ":" in name.partition("/")[0]


def _remote_copy(call: Call) -> None:
    options = call.options(_RSYNC_VALUED if call.program == "rsync" else "-P -i -o -F -J -l -c -S")
    *sources, destination = options.operands or [""]
    if options.has("-n --list-only"):
        return
    local_sources = [source for source in sources if not _is_remote(source)]
    if _is_remote(destination):
        send_text(call, "".join(read_path(call, source, whole_folder=True) for source in local_sources))
        destination = destination.partition(":")[2].removeprefix("~/") or "."
        call = Call(call.shell.elsewhere(), call.words, "")
    elif sources and not destination.endswith("/"):
        write_path(call, destination, read_path(call, sources[0]))
    if call.program == "rsync" and not call.shell.remote and not options.has("--ignore-existing -b --backup"):
        from utils.danger.unsaved import judge_copied_folder

        for source in local_sources:
            target = destination if source.endswith(("/", ".")) else path_inside(destination, source)
            judge_copied_folder(call, call.shell.path(source), call.shell.path(target))
    if any(flag.startswith("--del") and flag != "--delay-updates" for flag in options.flags):
        for source in sources:
            emptied = destination if source.endswith(("/", ".")) else path_inside(destination, source)
            delete_path(call, emptied + "/*", recursive=True)


NETWORK_PROGRAMS = handlers_by_name(
    {
        "curl wget": _http_client,
        "http https xh": _httpie,
        "fetch lynx": lambda call: DOWNLOAD + "\n",
        "nc ncat netcat socat telnet mail mailx mutt sendmail pastebinit": _send_stdin,
        "ssh autossh": _ssh,
        "pdsh pssh parallel-ssh clush": lambda call: run_remotely(
            call, " ".join(call.options("-w -x -g -l -h -H -t -p -f", leading=True).operands)
        ),
        "ansible": _ansible,
        "vagrant multipass lxc incus adb": _enter_machine,
        "scp rsync": _remote_copy,
    }
)

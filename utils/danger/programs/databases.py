"""Database clients, and the statements given to them by argument, file, pipe or heredoc."""

import re

from utils.danger.call import Call, handlers_by_name
from utils.danger.effects import read_path
from utils.danger.marks import EVERY_ID, UNKNOWN
from utils.danger.places import zone_of
from utils.danger.programs.sql import judge_library_calls, judge_query

_SQL_CLIENTS = (
    "psql pgcli mysql mariadb mycli sqlcmd sqlplus isql usql cqlsh cockroach ysqlsh vsql clickhouse "
    "clickhouse-client snowsql snow trino presto hive beeline spark-sql cypher-shell bq influx"
)
_CONSOLE_SUBCOMMANDS = frozenset(("shell", "shell_plus", "runner", "r", "console", "c", "tinker"))
_SQL_SUBCOMMANDS = frozenset(("dbshell", "dbconsole", "db", "query"))
_REDIS_VALUED = "-h -p -a -n -u -s -r -i -t -d --user --pass --pattern --cacert --cert --key --sni"


def _given_texts(call: Call) -> list[str]:
    """Any argument may be a statement, so no client's own flags need to be known."""
    texts = []
    for word in call.arguments:
        value = re.sub(r"^--[\w-]+=|^-[a-zA-Z]{0,4}?[ecqQ](?=\w++ )", "", word)
        is_file = value.endswith((".sql", ".js", ".cql")) or value.startswith("/dev/fd/")
        texts.append(read_path(call, value) if is_file else value)
    return [*texts, call.stdin]


def judge_query_arguments(call: Call) -> str:
    statements = (
        text
        for text in _given_texts(call)
        if not text.isidentifier() or text.lower() in ("begin", "commit", "rollback")
    )
    return judge_query(call, "\n;\n".join(text for text in statements if text[:1] != "-" or " " in text))


def _file_database_client(call: Call) -> str | None:
    """A database in memory or in temp is a scratch one."""
    database = "".join(call.options("-cmd -c -s -init -separator").operands[:1])
    if database in ("", ":memory:") and ".open" not in call.stdin:
        return None
    return None if zone_of(call.shell, call.shell.path(database)) == "temp" else judge_query_arguments(call)


def _code_console(call: Call) -> None:
    for text in _given_texts(call):
        judge_library_calls(call, text)


def _framework_tool(call: Call) -> None:
    # Prisma empties a shadow database, so it must not be a real one.
    for url in call.options("--shadow-database-url").values("--shadow-database-url"):
        if not re.search(r"(?i)shadow|test|te?mp|scratch", url) and "SHADOW" not in call.context.source:
            call.flag("db-reset")
    if _CONSOLE_SUBCOMMANDS.intersection(call.arguments):
        _code_console(call)
    elif _SQL_SUBCOMMANDS.intersection(call.arguments):
        judge_query_arguments(call)


def judge_cache_commands(call: Call, commands: list[list[str]]) -> None:
    for name, *words in filter(None, commands):
        name = name.lower()
        scripted = name == "eval" and re.search(r"(?i)call\(.flush(all|db)", "".join(words[:1]))
        if (
            name in ("flushall", "flushdb", "flush_all")
            or scripted
            or (name in ("del", "unlink") and EVERY_ID in words)
        ):
            call.flag("db-empty", name.upper())


def _redis_client(call: Call) -> str:
    options = call.options(_REDIS_VALUED)
    operands = options.operands[2:] if options.has("--cluster") else options.operands
    judge_cache_commands(call, [operands] if operands else [line.split() for line in call.stdin.splitlines()])
    scans_all = options.has("--scan") and options.value("--pattern") in ("", "*")
    return EVERY_ID if scans_all or [word.lower() for word in operands] == ["keys", "*"] else UNKNOWN


DATABASE_PROGRAMS = handlers_by_name(
    {
        _SQL_CLIENTS: judge_query_arguments,
        "sqlite3 sqlite duckdb litecli sqlite-utils": _file_database_client,
        "manage.py rails artisan prisma typeorm wp": _framework_tool,
        "mongo mongosh": _code_console,
        "redis-cli valkey-cli keydb-cli": _redis_client,
    }
)

"""Database clients, and the statements given to them by argument, file, pipe or heredoc."""

import re

from utils.danger.call import Call, handlers_by_name
from utils.danger.effects import read_path
from utils.danger.marks import EVERY_ID, UNKNOWN
from utils.danger.places import zone_of

_SQL_DATA = r"""'(?:[^'\\]|\\.)*+'|--[^\n]*|/\*(?:.*?\*/|.*)|^[ \t]*[#\\.][^\n]*"""
_SQL_DROP = (
    r"drop\s+(?:database|schema|table|keyspace|owned|measurement|tablespace|all)\b(?:\s+if\s+exists)?\s*(\S*)"
)
_SQL_EMPTY = r"truncate\s+[^\s(]|delete\s+(?:\w+\s+)?from\b|match\s*\(\w+\)\s*detach\s+delete\b"
_SQL_CONDITION = r"\b(?:where\b(?!\s*(?:1\s*=\s*1|true|1)\s*$)|join\b|limit\b)"
_MONGO_WIPE = r"\.(?:(dropDatabase|drop)\s*\(|(?:deleteMany|remove)\s*\(\s*(?:\{\s*\})?\s*[,)])"
_ORM_WIPE = r"\b[A-Z]\w*+(?:\.objects\.all\(\)\.delete\(|(?:\.all)?\.(?:delete|destroy)_all|::truncate\()"
_FILE_DATABASES = ("sqlite3", "sqlite", "duckdb", "litecli", "sqlite-utils")


def judge_query(call: Call, sql: str) -> None:
    if not re.search(r"(?i)drop|truncate|delete", sql):
        return
    plain = re.sub(
        _SQL_DATA, lambda data: "''" if data[0][0] == "'" else " ", sql, flags=re.DOTALL | re.MULTILINE
    )
    plain = re.sub(r'"[^"]*"', lambda name: re.sub(r"\W", "_", name[0][1:-1]), plain)
    statements = [
        statement.strip() for statement in re.split(r"(?im);|^\s*go\s*$", plain) if statement.strip()
    ]
    if (
        statements
        and statements[0].lower().startswith(("begin", "start"))
        and statements[-1].lower() == "rollback"
    ):
        statements = statements if re.search(r"(?i)\bcommit\b", plain) else []
    created = set()
    for statement in statements:
        lowered = re.sub(
            r"^(?:do\s+\$\w*\$\s*)?(?:begin\s+)?(?:with\s+\w+\s+as\s*\(\s*)?", "", statement.lower()
        )
        if made := re.match(
            r"create\s+(?:temp\w*\s+)?(?:table|database|schema)\s+(?!if\b)([^\s(]+)", lowered
        ):
            created.add(made[1])
        elif (dropped := re.match(_SQL_DROP, lowered)) and dropped[1] not in created:
            call.flag("db-drop", statement)
        elif re.match(_SQL_EMPTY, lowered) and not re.search(_SQL_CONDITION, lowered):
            call.flag("db-empty", statement)


def _statements(call: Call) -> list[str]:
    """Any argument may be a statement, so no client's own flags need to be known."""
    texts = [call.stdin]
    for word in call.arguments:
        value = re.sub(r"^--[\w-]+=|^-[a-zA-Z](?=.* )", "", word)
        texts.append(read_path(call, value) if value.endswith((".sql", ".js", ".cql")) else value)
    return texts


def _sql_client(call: Call) -> None:
    if call.program in _FILE_DATABASES:
        operands = call.options("-cmd -c -s -init -separator").operands
        if (
            not operands
            or operands[0] in ("", ":memory:")
            or zone_of(call.shell, call.shell.path(operands[0])) == "temp"
        ):
            return
    judge_query_arguments(call)


def _framework_console(call: Call) -> None:
    judge_query_arguments(call)
    if {"shell", "shell_plus", "runner", "r", "console", "tinker"}.intersection(call.arguments):
        for text in _statements(call):
            if found := re.search(_ORM_WIPE, text):
                call.flag("db-empty", found[0])


def _mongo_client(call: Call) -> None:
    for text in _statements(call):
        code = re.sub(r"""'[^'\n]*'|"[^"\n]*"|//[^\n]*""", "''", text)
        if found := re.search(_MONGO_WIPE, code):
            call.flag("db-drop" if found[1] else "db-empty", text)


def _redis_client(call: Call) -> str:
    options = call.options("-h -p -a -n -u -s -r -i --user --pass --pattern --cacert --cert --key")
    operands = options.operands[2:] if options.has("--cluster") else options.operands
    for words in [operands] if operands else [line.split() for line in call.stdin.splitlines()]:
        command = "".join(words[:1]).lower()
        if command in ("flushall", "flushdb") or (command in ("del", "unlink") and EVERY_ID in words):
            call.flag("db-empty", command.upper())
    lists_all = [word.lower() for word in operands] == ["keys", "*"]
    return (
        EVERY_ID
        if lists_all or (options.has("--scan") and options.value("--pattern") in ("", "*"))
        else UNKNOWN
    )


def judge_query_arguments(call: Call) -> None:
    for text in _statements(call):
        judge_query(call, text)


DATABASE_PROGRAMS = handlers_by_name(
    {
        "psql pgcli mysql mariadb mycli sqlcmd sqlplus isql usql cqlsh cockroach ysqlsh vsql": _sql_client,
        "clickhouse clickhouse-client snowsql snow trino presto hive beeline spark-sql "
        "cypher-shell": _sql_client,
        " ".join(_FILE_DATABASES): _sql_client,
        "bq influx prisma": _sql_client,
        "manage.py rails artisan": _framework_console,
        "mongo mongosh": _mongo_client,
        "redis-cli valkey-cli keydb-cli": _redis_client,
    }
)

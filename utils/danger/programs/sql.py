"""Statements that drop or empty stored data: in SQL, in the Mongo shell, and through common ORMs."""

import re

from utils.danger.call import Call
from utils.danger.marks import UNKNOWN, WIPING_SQL

# Strings, comments and a client's own commands. MySQL alone escapes a quote with a backslash.
_SQL_DATA = r"""(?sm)'(?:[^'\\]|\\'(?![\s;,)])|\\\\|\\)*+'?|--[^\n]*|/\*(?:.*?\*/|.*)|^[ \t]*+[#\\.][^\n]*"""
_SQL_FUNCTION_BODY = r"(?is)\bas\s++(\$\w*+\$).*?(?:\1|$)"
# What may stand before a statement that is still carried out.
_SQL_LEAD_IN = (
    r"(?:do \$\w*\$ ?|begin |use \S+ |explain analyze |with \w+ as ?\( ?|"
    r"if .{1,200}? (?=drop|truncate|delete))*+"
)
_SQL_CREATE = r"create (?:temp\w* )?(?:table|database|schema) (?!if )([^ (]+)"
_SQL_DROP = (
    r"drop (?:database|schema|table|keyspace|owned|measurement|tablespace|all)\b(?: if exists)? ?(\S*)"
)
_SQL_EMPTY = (
    r"(?:truncate (?:table )?(?!\()|delete (?:\w+ )?from |delete (?=\S+$)|match ?\(\w+\) ?detach "
    r"delete )(\S+)"
    r"|alter table \S+ truncate"
)
_SQL_CONDITION = r"\b(?:where\b(?! (?:1 ?= ?1|true|1)$)|join\b|limit\b)"
_SQL_BUILT_WIPE = r"(?i)'(?:drop table|truncate)[^']{0,40}(?:'\s*+(?:\|\||,)|%I)"
_LIBRARY_WIPE = (
    r"\.(?:dropDatabase|drop|dropCollection|flushall|flushdb|flushAll|flushDb|truncate)\(\)|\.dropDatabase\(|"
    r"\{\s*+dropDatabase\s*+:|\.(?:deleteMany|delete_many|remove)\(\s*+(?:\{\s*+\}\s*+[,)]|\))|"
    r"\.objects\.all\(\)\.delete\(|\b[A-Z]\w*+(?:\.all)?\.(?:delete|destroy)_all|(?:::|"
    r"->)truncate\(|Schema::drop"
)


def _sql_statements(sql: str) -> list[str]:
    plain = re.sub(_SQL_DATA, lambda data: "''" if data[0][0] == "'" else " ", sql)
    plain = re.sub(r'"[^"]*+"', lambda name: re.sub(r"\W", "_", name[0][1:-1]), plain)
    pieces = re.split(r"(?im);|^go$", re.sub(_SQL_FUNCTION_BODY, "", plain))
    return [statement for piece in pieces if (statement := " ".join(piece.split()))]


def judge_query(call: Call, sql: str) -> str:
    """Returns what a client would print: a query can write the statements for another to run."""
    if WIPING_SQL in sql:
        call.flag("db-drop", "every table that the query lists")
    if not re.search(r"(?i)drop|truncate|delete", sql):
        return UNKNOWN
    statements = _sql_statements(sql)
    lowered = [statement.lower() for statement in statements]
    if (
        lowered
        and lowered[0].startswith(("begin", "start"))
        and lowered[-1] == "rollback"
        and "commit" not in lowered
    ):
        return UNKNOWN
    created = set()
    for statement, text in zip(statements, lowered, strict=True):
        text = re.sub("^" + _SQL_LEAD_IN, "", text)
        if made := re.match(_SQL_CREATE, text):
            created.add(made[1])
        elif (dropped := re.match(_SQL_DROP, text)) and dropped[1] not in created:
            call.flag("db-drop", statement)
        elif (
            (emptied := re.match(_SQL_EMPTY, text))
            and emptied[1] not in created
            and not re.search(_SQL_CONDITION, text)
        ):
            call.flag("db-empty", statement)
    if not re.search(_SQL_BUILT_WIPE, sql):
        return UNKNOWN
    if re.search(r"(?i)\bexecute\b|\\gexec", sql):
        call.flag("db-drop", "every table that the query lists")
    return WIPING_SQL


def judge_library_calls(call: Call, code: str) -> None:
    """Code in any language that has a database at hand."""
    strings = r"""'[^'\n]*+'?|"[^"\n]*+"?|`[^`]*+`?|//[^\n]*"""
    if found := re.search(_LIBRARY_WIPE, re.sub(strings, "''", code)):
        call.flag("db-drop" if "drop" in found[0] else "db-empty", found[0])
    for _, sql in re.findall(
        r"""\b(?:query|execute|exec|statement|raw|run|\$executeRawUnsafe)\(\s*+(['"`])([^'"`]*+)""", code
    ):
        judge_query(call, sql)

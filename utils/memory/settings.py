"""Which store holds the memories, and how they are searched."""

from utils.config import Setting, Settings


def _connection_problem(connection: str) -> str | None:
    """libpq would take the rest of such a password for the host or the port, and quote it in its errors."""
    scheme, _, rest = connection.strip().partition("://")
    login, _, path = rest.partition("/")
    if scheme.isalpha() and (login.count("@") > 1 or "@" in path.partition("?")[0]):
        return "must have @ written as %40, and / as %2F, in its user and password"
    return None


MEMORY_SETTINGS = Settings(
    "memory",
    postgres=Setting(
        "",
        "A PostgreSQL connection string or URL. Empty keeps memories in a file.",
        user_only=True,
        check=_connection_problem,
    ),
    postgres_script=Setting(
        "", "Full path of postgres_store.py, for a hook kept outside the hookrack folder.", user_only=True
    ),
    embedding_model=Setting(
        "", "An Ollama embedding model, to match by meaning too. Empty uses words alone.", user_only=True
    ),
    sync=Setting(
        "auto",
        "Whether memories go to ~/.claude/hookrack-memories, for git to carry to your other machines: on, "
        "off, or auto, which is on for the file store when ~/.claude is a repository.",
        user_only=True,
        check=lambda value: None if value in ("auto", "on", "off") else 'must be "auto", "on" or "off"',
    ),
    closeness=Setting(
        0.25,
        "How near in meaning a memory must be, from 0 (unrelated text) to 1 (the same text).",
        check=lambda value: "must be at most 1" if value > 1 else None,
    ),
    deadline_seconds=Setting(
        2.0,
        "How long a prompt waits for PostgreSQL and the embedding model together.",
        user_only=True,
        check=lambda value: None if 0 < value <= 25 else "must be above 0 and at most 25",
    ),
)

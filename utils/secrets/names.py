"""Which names hold a secret, and of what kind."""

import re
from functools import lru_cache

_PASSWORD_ENDINGS = ("password", "passwd", "passphrase", "secret")
_KEY_ENDINGS = ("apikey", "secretkey", "accesskey", "privatekey", "authtoken", "accesstoken")
_KEY_QUALIFIERS = frozenset(
    "api access secret private account master signing encryption license licence subscription admin "
    "auth app client service role shared storage session webhook hmac jwt deploy refresh bot bearer".split()
)
_PLAIN_QUALIFIERS = frozenset(
    "page next continuation cancellation sync pad eos bos unk sep cls mask max first last is has no "
    "public publishable primary foreign cache sort partition idempotency gpg".split()
)
_KEY_VENDORS = frozenset("openai anthropic azure aws google gemini stripe supabase sendgrid twilio".split())
SPACED_KEY_QUALIFIERS = ("api", "access", "secret")  # as in "API key: ..."
SECRET_NAME_TRAILERS = "base production prod dev staging test live old new value data hex".split()
SECRET_NAME_WORDS = r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+"
# How the name of a secret ends, but for a trailer or a number.
SECRET_NAME_TAILS = (
    "key token secret password passwd passphrase pass pwd credentials credential authorization auth "
    "cookie -signature sig"
).split()


@lru_cache(4096)
def secret_name_kind(name: str) -> str | None:
    """What a name holds, or None if it is no secret.

    Any word may be a `password`, and any longer one a `key`. A `token` must look random, since lexers and
    models have tokens too. A `header` and a `cookie` have a syntax of their own.
    """
    words = [word.lower() for word in re.findall(SECRET_NAME_WORDS, name)]
    while len(words) > 1 and words[-1] in SECRET_NAME_TRAILERS:
        words.pop()
    before, last = ["", "", *words][-2:]
    is_constant = bool(before) and name.isupper()
    if before in _PLAIN_QUALIFIERS:
        return None
    if " " in name:  # a label, which prose follows as often as a value does
        return "token"
    if last.endswith(_PASSWORD_ENDINGS) or (last in ("pass", "pwd") and is_constant):
        return "password"
    if last.endswith(_KEY_ENDINGS) or (last in ("key", "token") and before in _KEY_QUALIFIERS):
        return "key"
    if last == "token" and is_constant:
        return "key"
    if last in ("authorization", "cookie"):
        return "header" if last == "authorization" else "cookie"
    if (
        name in ("?sig", "&sig")
        or (last == "key" and (is_constant or before in _KEY_VENDORS))
        or (last == "signature" and before in ("amz", "goog"))
    ):
        return "token"
    is_token = last.endswith(("token", "credential", "credentials")) or last in ("auth", "pass", "pwd")
    return "token" if is_token else None

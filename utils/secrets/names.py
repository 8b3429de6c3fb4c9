"""Which names hold a secret, of what kind, and where in a text such names stand."""

import re
from collections.abc import Iterator
from functools import lru_cache

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    SecretKind = Literal["password", "key", "token", "header", "cookie", "hint"]

_PASSWORD_ENDINGS = tuple(
    "password passwd passphrase secret mnemonic requirepass masterauth storepass keypass bindpw "
    "rootpw".split()
)
_KEY_ENDINGS = tuple("apikey secretkey accesskey privatekey authkey authtoken accesstoken psk".split())
_KEY_QUALIFIERS = frozenset(
    "api access secret private account master signing encryption license licence subscription admin "
    "auth app client service role shared storage session webhook hmac jwt deploy refresh bot bearer "
    "preshared application unseal recovery".split()
)
_PLAIN_QUALIFIERS = frozenset(
    "page next continuation cancellation sync pad eos bos unk sep cls mask max first last is has no "
    "public publishable foreign cache sort partition idempotency gpg".split()
)
_KEY_VENDORS = frozenset("openai anthropic azure aws google gemini stripe supabase sendgrid twilio".split())
SPACED_KEY_QUALIFIERS = ("api", "access", "secret")  # as in "API key: ..."
SECRET_NAME_TRAILERS = (
    "base production prod dev staging test live old new value data hex string text binary phrase id".split()
)
SECRET_NAME_WORDS = r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+"
# How the name of a secret ends, but for a trailer or a number.
SECRET_NAME_TAILS = (
    "key token secret password passwd passphrase pass pwd credential authorization auth cookie -signature "
    "sig mnemonic psk _pw dpw tpw _pat _salt _seed _phrase ?code &code"
).split()
_NAME_END = rf"(?:s|(?:[_-]?(?:{'|'.join(SECRET_NAME_TRAILERS)}|\d{{1,4}})){{0,2}})(?![a-z\d_])"
_MAY_FOLLOW_A_TAIL = ("s", *SECRET_NAME_TRAILERS)


def _kind_of_password(before: str, last: str, is_constant: bool) -> "SecretKind | None":
    if last.endswith(_PASSWORD_ENDINGS) or (last in ("pass", "pwd", "pw") and is_constant):
        return "password"
    if last.endswith(_KEY_ENDINGS) or (last in ("key", "token") and before in _KEY_QUALIFIERS):
        return "key"
    return "key" if last == "token" and is_constant else None


@lru_cache(4096)
def secret_name_kind(name: str) -> "SecretKind | None":
    """What a name holds, or None if it is no secret.

    Any word may be a `password`, and any longer one a `key`. A `token` must look random, since lexers and
    models have tokens too. A `header` and a `cookie` have a syntax of their own. A `hint`, such as a bare
    `key`, says so little that its value must be plainly generated.
    """
    words = [word.lower() for word in re.findall(SECRET_NAME_WORDS, name)]
    is_id = words[-1:] == ["id"]
    while len(words) > 1 and words[-1] in SECRET_NAME_TRAILERS:
        words.pop()
    before, last = ["", "", *words][-2:]
    is_constant = bool(before) and name.isupper()
    if is_id:  # Vault and Consul call the secret itself its id
        return "token" if last == "secret" else None
    if before in _PLAIN_QUALIFIERS:
        return None
    if " " in name:  # a label, which prose follows as often as a value does
        return "token"
    if kind := _kind_of_password(before, last, is_constant):
        return kind
    if last in ("authorization", "cookie"):
        return "header" if last == "authorization" else "token" if is_constant else "cookie"
    if (
        name in ("?sig", "&sig", "?key", "&key", "?code", "&code")
        or (last == "key" and (is_constant or before in _KEY_VENDORS))
        or (last == "signature" and before in ("amz", "goog"))
        or last.endswith(("token", "credential", "credentials"))
        or last in ("auth", "pass", "pwd", "pw", "pat", "salt", "seed")
    ):
        return "token"
    return "hint" if last in ("key", "keys", "secrets", "passwords") else None


def name_ending(text: str) -> str:
    """The name with which `text` ends."""
    backwards = text[::-1]
    found = re.match(r"(?:(?![nrt]\\)[\w-])*[.?&]?", backwards)
    name = found[0][::-1] if found else ""
    if name.lower() == "key":
        label = backwards[:10][::-1].lower()
        return next((f"{word} key" for word in SPACED_KEY_QUALIFIERS if label.endswith(f"{word} key")), name)
    return "" if backwards.startswith("/etc/passwd"[::-1]) else name


def secret_names(text: str) -> Iterator[tuple[int, str, "SecretKind"]]:
    """Each name that may be a secret's, in no order: where it ends, the name, and its kind."""
    lowered = text.encode("ascii", "replace").lower().decode()  # every position stays as it is
    for tail in SECRET_NAME_TAILS:
        position = -1
        while (position := lowered.find(tail, position + 1)) >= 0:
            end = position + len(tail)
            if lowered[end : end + 1].isalpha() and not lowered.startswith(_MAY_FOLLOW_A_TAIL, end):
                continue
            if found := re.compile(_NAME_END).match(lowered, end):
                name = name_ending(text[max(0, position - 48) : found.end()])
                if kind := secret_name_kind(name):
                    yield found.end(), name, kind

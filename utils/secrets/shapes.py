"""Tokens that a vendor's prefix gives away."""

import re
from collections.abc import Iterator
from functools import cache

# (literal prefixes, the pattern that follows one). A pattern is compiled only once its prefix is seen.
# Each either succeeds on a whole run of characters or gives up within a bound, so a scan stays linear.
TOKEN_SHAPES = {
    "Hugging Face": ("hf_ api_org_", r"(?:(?:oauth|jwt)_[\w.-]{30,}|[A-Za-z0-9]{30,})"),
    "OpenAI, Anthropic": ("sk-", r"[\w-]{20,}"),
    "GitHub": ("ghp_ gho_ ghu_ ghs_ ghr_", r"[A-Za-z0-9]{20}\w*"),
    "GitHub, fine-grained": ("github_pat_", r"\w{22,}"),
    "GitLab": ("glpat- gldt- glrt- glptt- glcbt- gloas- glsoat- glagent-", r"[\w-]{20,}(?:\.[\w-]+)*"),
    "AWS id": ("AKIA ASIA", r"[A-Z0-9]{16}(?![A-Za-z0-9])"),
    "AWS secret key, as an argument": ("aws_secret", r"_access_key +[A-Za-z0-9+/]{40}"),
    "Google key": ("AIza", r"[\w-]{30,50}(?![\w+-])"),
    "Google OAuth": ("ya29. GOCSPX-", r"[\w.-]{20,}"),
    "Google refresh token": ("1//0", r"[\w-]{30,200}(?![\w+/=-])"),
    "Slack": ("xoxb- xoxp- xoxa- xoxr- xoxs- xoxc- xoxe- xoxe.xoxp- xoxe.xoxb- xapp-", r"[\w-]{16,}"),
    "Stripe": ("sk_live_ sk_test_ rk_live_ rk_test_", r"[A-Za-z0-9]{16,}"),
    "Stripe webhook": ("whsec_", r"[A-Za-z0-9+/]{20,}=*"),
    "npm": ("npm_", r"[A-Za-z0-9]{30,}"),
    "PyPI": ("pypi-Ag", r"[\w-]{30,}"),
    "SendGrid": ("SG.", r"[\w-]{16,40}\.[\w-]{16,}"),
    "Twilio": ("SK AC", r"[0-9a-f]{32}(?![A-Za-z0-9])"),
    "Supabase": ("sbp_ sb_secret_", r"[\w-]{20,}"),
    "Groq": ("gsk_", r"[A-Za-z0-9]{30,}"),
    "DigitalOcean": ("dop_v1_ doo_v1_ dor_v1_", r"[A-Za-z0-9]{40,}"),
    "Databricks": ("dapi", r"[0-9a-f]{32,}(?:-\d+)?"),
    "Vault": ("hvs. hvb. hvr.", r"[\w-]{20,}"),
    "age": ("AGE-SECRET-KEY-1", r"[A-Z0-9]{50,}"),
    "Docker": ("SWMTKN-1- dckr_pat_", r"[\w-]{20,}"),
    "Docker logins in base64": ("eyJhdXRocyI6", r"[A-Za-z0-9+/]{20,}=*"),
    "Tailscale": ("tskey-", r"[a-z]{3,8}-[A-Za-z0-9]{6,}-[A-Za-z0-9]{20,}"),
    "Doppler": ("dp.st. dp.pt. dp.ct. dp.sa.", r"[\w.-]{40,}"),
    "Grafana": ("glsa_ glc_", r"[\w+/]{30,}=*"),
    "Shopify": ("shpat_ shpss_ shpca_", r"[0-9a-f]{32}"),
    "JWT": ("eyJ", r"[\w-]{8,}+=*(?:\.[\w-]*+=*(?:\.[\w-]+=*)*)?"),
}
# These have their mark in the middle: (the mark, a pattern from it on, a pattern for what comes before).
MARKED_TOKEN_SHAPES = {
    "Telegram": (":AA", r"(?<=\d{6}:AA)[\w-]{30,}", r"\d{6,12}"),
    "Azure client secret": ("Q~", r"(?<=[\w.~-]{3}\dQ~)[\w.~-]{29,}[\w~-]", r"[\w.~-]{4}"),
    "Azure key": ("JQQJ9", r"(?<=[A-Za-z0-9+/]{52}JQQJ9)[A-Za-z0-9]{19,31}(?![\w+/])=*", r".{52}"),
    "Slack webhook": ("hooks.slack.com/", r"[a-z]{1,12}/[A-Za-z0-9/]{20,}", ""),
}
# What may touch a token's left side: an escape such as \n or %20, or a colour code, but not a word.
_TOKEN_EDGES = (
    r"\\x[0-9a-f]{2}",
    r"\\[nrtbf]",
    r"\\u[0-9a-fA-F]{4}",
    r"%[0-9A-F]{2}",
    r"[\[;]\dm",
    r"[\[;]\d\dm",
    r"\[[mK]",
)
_AWS_SECRET_KEY = r"(?:(?<![\w+/])|(?<=\\[nrt]))(?<!\\)[A-Za-z0-9+/]{40}(?![\w+/=])"
_AWS_PAIR_REACH = 200
TOKEN_LITERALS = (
    *(prefix for prefixes, _ in TOKEN_SHAPES.values() for prefix in prefixes.split()),
    *(mark for mark, _, _ in MARKED_TOKEN_SHAPES.values()),
)


@cache
def _token_pattern(prefix: str, body: str) -> re.Pattern[str]:
    literal = re.escape(prefix)
    if len(prefix) > 5 and "k_" not in prefix:  # too odd to be the end of a word, as in task_test_
        return re.compile(literal + body, re.ASCII)
    edges = "".join(f"|(?<={edge}{literal})" for edge in _TOKEN_EDGES)
    return re.compile(f"{literal}(?:(?<![A-Za-z0-9]{literal}){edges}){body}", re.ASCII)


def _is_token(prefix: str, body: str) -> bool:
    if "xxxxxxxx" in body.lower():
        return False
    if prefix == "eyJ":
        return len(body.partition(".")[2]) > 8  # without a second part it is only JSON in base64
    if prefix in ("sk-", "sbp_"):  # sk-learn-pipeline-tutorial-v2 is a name
        return not all(re.fullmatch(r"[A-Z]?[a-z]{0,15}\d{0,4}|.{0,4}", w) for w in re.split("[_-]", body))
    return True


def _aws_secret_keys(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """A secret key has no prefix, but it travels with its id: in a CSV row, or as the next argument."""
    pattern = re.compile(_AWS_SECRET_KEY, re.ASCII)
    for found in pattern.finditer(text, max(0, start - _AWS_PAIR_REACH), end + _AWS_PAIR_REACH):
        is_whole = not text[found.end() : found.end() + 1].isalnum()
        if is_whole and not (found[0].islower() or found[0].isupper() or found[0].isdigit()):
            yield found.span()


def shaped_secrets(text: str) -> Iterator[tuple[int, int]]:
    present = {literal for literal in TOKEN_LITERALS if literal in text}
    if not present:
        return
    for vendor, (prefixes, body) in TOKEN_SHAPES.items():
        for prefix in present.intersection(prefixes.split()):
            for found in _token_pattern(prefix, body).finditer(text):
                if _is_token(prefix, found[0][len(prefix) :]):
                    yield found.start(), found.start() + len(found[0].rstrip("."))
                    if vendor == "AWS id":
                        yield from _aws_secret_keys(text, *found.span())
    for mark, body, before in MARKED_TOKEN_SHAPES.values():
        if mark not in present:
            continue
        for found in re.finditer(re.escape(mark) + body, text, re.ASCII):
            lead = re.search(before + r"\Z", text[max(0, found.start() - 52) : found.start()])
            yield found.start() - (len(lead[0]) if lead else 0), found.end()

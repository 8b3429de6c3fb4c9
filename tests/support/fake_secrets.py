"""Secrets in each vendor's format, built at run time so that no scanner finds one in the repository."""

import base64
import json
import string

LETTERS = string.ascii_letters
ALNUM = LETTERS + string.digits
URL_SAFE = ALNUM + "-_"
BASE64 = ALNUM + "+/"
HEX = "0123456789abcdef"
UPPER = string.ascii_uppercase + "234567"


def noise(rng, length, alphabet=ALNUM):
    return "".join(rng.choices(alphabet, k=length))


def fake_tokens(rng):
    def r(length, alphabet=ALNUM):
        return noise(rng, length, alphabet)

    def part(value):
        return base64.urlsafe_b64encode(json.dumps(value).encode()).decode().rstrip("=")

    return {
        "hugging face": "hf_" + r(34, LETTERS),
        "hugging face org": "api_org_" + r(34, LETTERS),
        "openai": "sk-" + r(48),
        "openai project": "sk-proj-" + r(156, URL_SAFE),
        "anthropic": "sk-ant-api03-" + r(93, URL_SAFE) + "AA",
        "github": "ghp_" + r(36),
        "github app": "ghs_" + r(36),
        "github fine-grained": "github_pat_" + r(22) + "_" + r(59),
        "gitlab": "glpat-" + r(20, URL_SAFE),
        "aws id": "AKIA" + r(16, UPPER),
        "aws session id": "ASIA" + r(16, UPPER),
        "google key": "AIza" + r(35, URL_SAFE),
        "google access": "ya29." + r(120, URL_SAFE),
        "google refresh": "1//0" + r(99, URL_SAFE),
        "google client": "GOCSPX-" + r(28, URL_SAFE),
        "azure client": r(3) + "8Q~" + r(33, URL_SAFE + "~.") + "a",
        "azure key": r(52) + "JQQJ99" + r(26),
        "slack": f"xoxb-{r(12, string.digits)}-{r(13, string.digits)}-{r(24)}",
        "slack app": f"xapp-1-{r(11, UPPER)}-{r(13, string.digits)}-{r(64, HEX)}",
        "slack webhook": f"hooks.slack.com/services/T{r(10, UPPER)}/B{r(10, UPPER)}/{r(24)}",
        "stripe": "sk_live_" + r(99),
        "stripe restricted": "rk_test_" + r(24),
        "stripe webhook": "whsec_" + r(32),
        "npm": "npm_" + r(36),
        "pypi": "pypi-Ag" + r(150, URL_SAFE),
        "sendgrid": f"SG.{r(22, URL_SAFE)}.{r(43, URL_SAFE)}",
        "twilio": "SK" + r(32, HEX),
        "supabase": "sbp_" + r(40, HEX),
        "supabase secret": "sb_secret_" + r(31, URL_SAFE),
        "groq": "gsk_" + r(52),
        "telegram": f"{r(10, string.digits)}:AA{r(33, URL_SAFE)}",
        "digitalocean": "dop_v1_" + r(64, HEX),
        "databricks": "dapi" + r(32, HEX) + "-2",
        "vault": "hvs." + r(90, URL_SAFE),
        "jwt": f"{part({'alg': 'HS256'})}.{part({'sub': r(12)})}.{r(43, URL_SAFE)}",
    }


def fake_private_key(rng, label="RSA "):
    """The lines of a PEM block."""
    rows = [noise(rng, 64, BASE64) for _ in range(6)] + [noise(rng, 18, BASE64) + "=="]
    return [f"-----BEGIN {label}PRIVATE" + " KEY-----", *rows, f"-----END {label}PRIVATE" + " KEY-----"]

"""Telling from its path whether a file holds secrets."""

import os
import re

PRIVATE_KEY = "a private key"
CREDENTIALS = "stored credentials"
ENV_FILE = "environment secrets"

_SAMPLE_MARKS = frozenset(
    "example examples sample samples template templates tmpl tpl dist default defaults schema "
    "stub skel fake dummy mock j2 md pub enc age gpg sops vault".split()
)
_CODE_SUFFIXES = (".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".go", ".rs", ".java", ".php", ".html")
_SETTINGS_SUFFIXES = (".json", ".yml", ".yaml", ".toml", ".ini", ".conf", ".cfg", ".xml", ".properties")
_SSH_KEY_NAMES = ("id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "ssh_host_")
_SSH_OPEN_FILES = ("known_hosts", "config", "authorized_keys", "allowed_signers", "environment", "rc")
_KEY_SUFFIXES = (".key", ".p12", ".pfx", ".ppk", ".p8", ".jks", ".keystore", ".kdbx")
_PUBLIC_MARKS = ("pub", "cert", "crt", "chain", "csr", "bundle", "dhparam", "root", "crl", "request")
_CREDENTIAL_NAMES = frozenset(
    ".git-credentials .netrc _netrc .pgpass .pypirc .my.cnf .mylogin.cnf .vault-token .s3cfg .boto "
    ".dockercfg .credentials.json credentials.tfrc.json application_default_credentials.json "
    ".databrickscfg .terraformrc .authinfo kubeconfig .modal.toml .sentryclirc .msmtprc "
    ".pg_service.conf".split()
)
_CREDENTIAL_ENDINGS = tuple(
    "/.aws/credentials /.docker/config.json /.kube/config /gh/hosts.yml /.config/hub "
    "/glab-cli/config.yml /.cargo/credentials /.cargo/credentials.toml /.gem/credentials "
    "/gcloud/credentials.db /gcloud/access_tokens.db /.azure/accesstokens.json "
    "/.azure/msal_token_cache.json /.azure/credentials /.azure/service_principal_entries.json "
    "/huggingface/token /.huggingface/token /rclone/rclone.conf /containers/auth.json "
    "/composer/auth.json /.composer/auth.json /pypoetry/auth.toml /doctl/config.yaml "
    "/.config/git/credentials /.pulumi/credentials.json /.fly/config.yml /.kaggle/kaggle.json "
    "/ngrok/ngrok.yml /.ngrok2/ngrok.yml /.cloudflared/cert.pem /.wrangler/config/default.toml "
    "/com.vercel.cli/auth.json /.vercel/auth.json /.netlify/config.json /netlify/config.json "
    "/.railway/config.json /configstore/firebase-tools.json /.supabase/access-token "
    "/.config/stripe/config.toml /hcloud/cli.toml /.config/linode-cli /scw/config.yaml "
    "/.mc/config.json /.snowsql/config /.snowflake/connections.toml /.circleci/cli.yml "
    "/.config/sentry/sentrycli.ini /.gemini/oauth_creds.json /github-copilot/hosts.json "
    "/github-copilot/apps.json /opencode/auth.json /argocd/config /.codex/auth.json "
    "/sops/age/keys.txt /helm/registry/config.json /etc/shadow /etc/gshadow /etc/master.passwd "
    "/etc/kubernetes/admin.conf /k3s/k3s.yaml /serviceaccount/token /pgpass.conf".split()
)
_CREDENTIAL_FOLDERS = (
    "/github cli/hosts.yml",
    "/.aws/sso/cache/",
    "/.aws/cli/cache/",
    "/gcloud/legacy_credentials/",
    "/keyrings/login",
)
_KEY_FOLDERS = ("/.gnupg/private-keys", "/.gnupg/secring", "/etc/ssl/private/", "/.password-store/")
# Names that often hold secrets, and as often do not.
_LIKELY_SECRETS = r"""(?ix) (^|/) (
    \.envrc | \.htpasswd | \.claude\.json | \.claude/settings\.local\.json
    | \.\w+_history | tokens?\.json | cookies\.txt
    | [^/]*\.tf(state|vars)(\.json|\.backup)?
    | \.? (secrets?|credentials)
    | ([^/]*[._-])? (secrets?|credentials) (\.(dev|local|prod|production))? \.(ya?ml|json|toml|ini|txt|csv)
    | \.?secrets/ (.*/)? ( [^/.]+ | [^/]+\.(ya?ml|json|toml|ini|txt) )
)$"""
_ENV_FILE_MARK = r"(?i)(\.(?:envrc|flaskenv|env|dev\.vars)(?![a-z])|\Aenv(?=\.(?:local|dev|stag|prod)))"
# Folders that stand for the credentials in them, when read, sent or deleted whole.
CREDENTIAL_HOMES = ("/.ssh", "/.aws", "/.gnupg", "/.kube", "/.azure", "/.config/gcloud", "/.config/gh")


def _is_private_key(folder: str, name: str) -> bool:
    if folder.endswith("/.ssh"):
        return not name.startswith(_SSH_OPEN_FILES) and not name.endswith((".conf", ".sock", ".sh", ".d"))
    if name.startswith(_SSH_KEY_NAMES):
        return True
    public_marks = ("pub",) if name.endswith(".key") else _PUBLIC_MARKS
    if any(mark in name for mark in public_marks) and "priv" not in name:
        return False
    if name.endswith(".pem"):
        return "key" in name or "priv" in name or not (name.startswith("ca") or "/certs" in folder)
    return name.endswith(_KEY_SUFFIXES) and name not in _KEY_SUFFIXES


def _is_credential_store(path: str, folder: str, name: str) -> bool:
    if name in _CREDENTIAL_NAMES or path.endswith(_CREDENTIAL_ENDINGS):
        return True
    if name.endswith((".yaml", ".yml", ".conf")) and (
        name.startswith("kubeconfig") or folder.endswith(("/.kube", "/wireguard"))
    ):
        return True
    if name == ".npmrc":  # a project's is ordinary configuration; the user's holds the token
        parent = folder.rpartition("/")[0]
        return folder in ("/root", os.path.expanduser("~").lower()) or parent.rpartition(":")[2] in (
            "/home",
            "/users",
        )
    if name.endswith(".json"):
        plain = name.replace("-", "").replace("_", "")
        if plain.startswith(
            ("serviceaccount", "clientsecret", "sakey", "firebaseadminsdk")
        ) or plain.endswith("credentials.json"):
            return True
    return any(part in path for part in _CREDENTIAL_FOLDERS)


def credential_kind(path: str) -> str | None:
    """What the file at this normalised path holds by the look of it, or None for an ordinary file."""
    path = "/" + path.replace("\\", "/").lower().lstrip("/")
    folder, _, name = path.rpartition("/")
    if name.endswith((".bak", ".old", ".backup", ".orig", ".save")):
        return credential_kind(path.rpartition(".")[0])
    if name.endswith("~"):
        return credential_kind(path.rstrip("~"))
    if "/fixtures/" in path or "/testdata/" in path:
        return None
    if any(part in path for part in _KEY_FOLDERS):
        return PRIVATE_KEY
    marks = name.replace("-", ".").replace("_", ".").split(".")
    if (_SAMPLE_MARKS.intersection(marks[1:]) and not name.endswith(("key.pem", ".key"))) or name.endswith(
        _CODE_SUFFIXES
    ):
        return CREDENTIALS if name in _CREDENTIAL_NAMES else None
    if name.startswith((".env.", ".env-", ".env_", ".env ")) or name.endswith(".env") or name == ".dev.vars":
        return None if marks[0] in _SAMPLE_MARKS or name in ("process.env", "import.meta.env") else ENV_FILE
    if _is_private_key(folder, name):
        return PRIVATE_KEY
    return CREDENTIALS if _is_credential_store(path, folder, name) else None


def may_be_env_file(name: str) -> bool:
    """Whether a file's name is one that dotenv and its kin read, or that of a copy of such a file."""
    stem, mark, rest = [*re.split(_ENV_FILE_MARK, name, maxsplit=1), "", ""][:3]
    return bool(mark) and credential_kind(f"{stem}.env") == credential_kind(f".env.{rest}") == ENV_FILE


def may_hold_secrets(root: str, name: str) -> bool:
    """A wider net than `credential_kind`, for a reader that loses little by doing without a file.

    `name` is relative to `root`, with forward slashes.
    """
    name = name.rstrip("~")  # an editor's backup
    folder, _, file_name = name.rpartition("/")
    is_env_file = may_be_env_file(file_name) and credential_kind(f"{folder}/.env")  # not among fixtures
    return bool(is_env_file or credential_kind(os.path.join(root, name)) or re.search(_LIKELY_SECRETS, name))


def may_hold_login(path: str, home: str) -> bool:
    """Whether a file is worth a look inside before it is shown: a program's settings, or a likely name."""
    folder, _, name = path.rpartition("/")
    if name in (".npmrc", ".yarnrc.yml", ".envrc"):
        return True
    if path.startswith((f"{home}/.", f"{home}/Library/Application Support/")):
        is_settings = "." not in name[1:] or name.endswith(_SETTINGS_SUFFIXES)
        return is_settings and folder.count("/") - home.count("/") <= 3 and "/.claude/" not in path
    is_likely = any(word in name for word in ("secret", "credential", "token", ".tfvars", ".tfstate"))
    is_sample = "/test" in folder[len(home) :] or not _SAMPLE_MARKS.isdisjoint(name.split("."))
    return is_likely and not is_sample and re.search(_LIKELY_SECRETS, path) is not None

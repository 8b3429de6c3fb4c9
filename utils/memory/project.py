"""A project's name in the store: the same on every machine that cloned it."""

import os

from utils.paths import is_within, project_root, resolve_links, work_tree


def normalise_remote(url: str) -> str:
    """`host/owner/name`, without scheme, user, password, port or `.git`. Empty for a local path."""
    scheme, has_scheme, rest = url.strip().partition("://")
    host, separator, path = rest.partition("/") if has_scheme else scheme.partition(":")
    is_drive = not has_scheme and len(host) == 1
    if not separator or not host or "/" in host or is_drive or scheme.lower() == "file":
        return ""
    host = host.rpartition("@")[2]
    name, _, port = host.rpartition(":")
    host = name if port.isdigit() else host
    path = path.partition("?")[0].lower().strip("/").removesuffix(".git")
    return f"{host.lower()}/{path}"


def _git_config_path(root: str) -> str:
    dot_git = os.path.join(root, ".git")
    if os.path.isfile(dot_git):  # a submodule
        with open(dot_git, encoding="utf-8") as link:
            return os.path.join(root, link.read().removeprefix("gitdir:").strip(), "config")
    is_bare = not os.path.isdir(dot_git) and os.path.isfile(os.path.join(root, "HEAD"))
    return os.path.join(root if is_bare else dot_git, "config")


def _remote_urls(root: str) -> dict[str, str]:
    """Each remote's first URL. Starting git to ask would cost as much as the whole search."""
    try:
        with open(_git_config_path(root), encoding="utf-8-sig", errors="replace") as file:
            lines = [line.strip() for line in file]
    except OSError:
        return {}
    urls: dict[str, str] = {}
    remote = ""
    for line in lines:
        key, _, value = line.partition("=")
        if line.startswith("["):
            remote = line.split('"')[1] if line.lower().startswith('[remote "') else ""
        elif remote and key.strip().lower() == "url":
            urls.setdefault(remote, value.partition(" #")[0].partition(" ;")[0].strip().strip('"'))
    return urls


def project_folders(root: str) -> list[str]:
    """Outside git, any folder above may be the project, except the home folder and those that hold it."""
    home = resolve_links(os.path.expanduser("~"))
    folders = [root]
    while (parent := os.path.dirname(folders[-1])) != folders[-1] and not is_within(home, parent):
        folders.append(parent)
    return folders


def project_names(cwd: str) -> list[str]:
    """The names that this project's memories are filed under. New ones take the first.

    The folder is always among them, so that adding a remote to a repository loses nothing.
    """
    root = project_root(cwd)
    urls = _remote_urls(root)
    remotes = filter(None, map(normalise_remote, [urls.get("origin", ""), *urls.values()]))
    folders = [root] if work_tree(root) else project_folders(root)
    names = [next(remotes, ""), *(folder.encode(errors="backslashreplace").decode() for folder in folders)]
    return list(filter(None, names))

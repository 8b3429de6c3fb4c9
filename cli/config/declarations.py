"""Every section of hookrack.json, gathered by importing whatever may declare one."""

import importlib

from cli.catalog import ROOT, catalog, load_hook
from utils.config import DECLARED_SETTINGS, Settings


def declared_settings() -> dict[str, Settings]:
    """A hook whose packages this Python lacks is left out, unless it imports them only when it runs."""
    for path in (*ROOT.glob("utils/**/*.py"), *ROOT.glob("cli/**/*.py")):
        if b"Settings(" in path.read_bytes():
            importlib.import_module(".".join(path.relative_to(ROOT).with_suffix("").parts))
    for hook in catalog().values():
        try:
            load_hook(hook.name)
        except ImportError:
            if not hook.dependencies:
                raise
    return dict(sorted(DECLARED_SETTINGS.items()))

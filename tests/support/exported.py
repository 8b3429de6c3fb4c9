"""A pytest plugin that points the hooks' own tests at exported copies: -p tests.support.exported

EXPORTED_HOOKS names their folder. An import of `hooks.NAME`, the catalog's loader and `box.run_hook` all
get the copy, and a patch to a helper reaches the helper's twin inside each copy.
"""

import importlib
import os
import sys
from pathlib import Path
from types import ModuleType, SimpleNamespace

import pytest

from cli import catalog
from cli.wiring.pointer import leave_pointer
from tests.support.parts import ROOT
from tests.support.sandbox import Sandbox

FOLDER = Path(os.environ["EXPORTED_HOOKS"])

sys.modules["hooks"] = ModuleType("hooks")
sys.modules["hooks"].__path__ = [str(FOLDER)]
catalog.load_hook = lambda name: importlib.import_module(f"hooks.{name}")

_run, _setattr = Sandbox.run, pytest.MonkeyPatch.setattr
_COPIES = {str(hook.path): FOLDER / hook.path.name for hook in catalog.catalog().values()}


def run_the_copy(self, *command, **options):
    return _run(self, *(_COPIES.get(str(word), word) for word in command), **options)


def patch_the_copies_too(self, target, *arguments, **options):
    if getattr(target, "__name__", "").startswith("hooks.") and isinstance(arguments[1], SimpleNamespace):
        # A stand-in for a module such as `time` is now the helpers' too, and they use the rest of it.
        name, stand_in = arguments
        arguments = name, SimpleNamespace(**vars(getattr(target, name)) | vars(stand_in))
    _setattr(self, target, *arguments, **options)
    module, name = (
        target.rsplit(".", 1) if isinstance(target, str) else (getattr(target, "__name__", ""), arguments[0])
    )
    if module.startswith("utils."):
        for copy in [copy for key, copy in sys.modules.items() if key.startswith("hooks.")]:
            _setattr(self, copy, name, arguments[-1], raising=False)


@pytest.fixture(autouse=True)
def hookrack_is_installed(box):
    """A small export logs through it."""
    leave_pointer()


def pytest_collection_modifyitems(items):
    """Keep the tables of cases. A file without one keeps all its tests."""
    tables = {item.path for item in items if hasattr(item, "callspec")}
    items[:] = [item for item in items if hasattr(item, "callspec") or item.path not in tables]


def pytest_sessionstart():
    """A test may hand a copy's function to a helper in utils, so the two share their exceptions."""
    paths = (path.relative_to(ROOT).with_suffix("") for path in ROOT.glob("utils/**/[a-z]*.py"))
    helpers = [importlib.import_module(".".join(path.parts)) for path in paths]
    errors = {
        name: value
        for helper in helpers
        for name, value in vars(helper).items()
        if isinstance(value, type) and issubclass(value, Exception)
    }
    for name in catalog.catalog():
        copy = vars(catalog.load_hook(name))
        copy.update({name: errors[name] for name in errors.keys() & copy.keys()})


Sandbox.run = run_the_copy
pytest.MonkeyPatch.setattr = patch_the_copies_too

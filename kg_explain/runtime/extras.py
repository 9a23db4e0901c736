"""Packages that only an optional extra installs."""

from importlib import import_module
from typing import Any

from graph_store.errors import InputError


def require(module: str, extra: str) -> Any:
    """The module, or an error that says how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise InputError(
            f"This needs a package that is missing ({error.name or module}). "
            f'Run: pip install "kg-explain[{extra}]"'
        ) from error

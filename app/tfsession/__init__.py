"""Compose, read and check TensorFlow session configs without TensorFlow.

These names are the public API. Every submodule is internal, and may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tfsession.api import check, compose, diff, inspect, model, read, render, scan
    from tfsession.config import Config
    from tfsession.config.differences import Difference
    from tfsession.findings import Finding, InputError, Problem, RefusedError

__all__ = [
    "Config",
    "Difference",
    "Finding",
    "InputError",
    "Problem",
    "RefusedError",
    "check",
    "compose",
    "diff",
    "inspect",
    "model",
    "read",
    "render",
    "scan",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Load the library at its first use, so that a command loads only what it needs."""
        if name not in __all__:
            raise AttributeError(f"module 'tfsession' has no attribute {name!r}")
        globals()[name] = getattr(import_module("tfsession.api"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})

"""Compose, read and check TensorFlow session configs without TensorFlow.

These names are the public API. Every submodule is internal, and may change.
"""

from tfsession.api import check, compose, diff, inspect, model, read, render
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
]

"""The old place of two rules, until `diagnosing` takes them from `flaws`."""

from tfsession.graphs.flaws import MISSING_VARIABLES, UNRESTORED_VARIABLES

__all__ = ["MISSING_VARIABLES", "UNRESTORED_VARIABLES"]

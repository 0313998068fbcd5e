"""Limits on their way to limits.py."""

REPAIR_BYTES = 1024
LOCATED_PATHS = 500
LOGGED_CONFIGS = 5

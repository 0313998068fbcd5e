"""Going."""

from tfsession.composing.presets.table import PRESETS

SIGNATURE = PRESETS["signature"]

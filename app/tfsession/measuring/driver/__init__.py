"""What runs in the child process, beside the user's TensorFlow.

It needs only the standard library of Python 3.7, and runs nothing of the rest of tfsession.
It reports before each step, since TensorFlow may end the process at any of them.
"""

import json
from pathlib import Path


def note(**values: object) -> None:
    """Add a line of JSON to the file `notes`. A later value replaces an earlier one."""
    with Path("notes").open("a") as notes:
        notes.write(json.dumps(values) + "\n")

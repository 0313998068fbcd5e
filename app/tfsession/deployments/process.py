"""A process that a deployment starts, and all that is gathered while its text is read."""

import posixpath
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Protocol

from tfsession.core import budget, limits
from tfsession.core.dialects.environment import is_relevant
from tfsession.core.findings import Problem, TooLargeError
from tfsession.deployments.bindings import Bindings
from tfsession.deployments.traced import Traced, implied


class Tree(Protocol):
    """The files that a scan was given. Nothing else is ever opened."""

    def read(self, file: str) -> str | None:
        """Return a file's text, or None if it is missing or outside the tree."""

    def manifests(self) -> Sequence[str]:
        """List the YAML and JSON files."""


class Remark(NamedTuple):
    """Two sentences about a place in the file: what is the matter, and what to do."""

    place: int
    detail: str
    fix: str


class Stray(NamedTuple):
    """A flag of Serving near its command. Without a `cause`, an open argument may hold it."""

    name: Traced
    cause: Remark | None


class Inlet(NamedTuple):
    """Where new flags go in the file, and the text before, between and after them."""

    position: int
    before: str = " "
    between: str = " "
    after: str = ""


@dataclass(frozen=True, kw_only=True)
class Process:
    """A program with its arguments and its surroundings. Open parts of them hold OPEN."""

    place: int
    # The program, then its arguments.
    words: tuple[Traced, ...] = ()
    variables: Bindings = field(default_factory=dict)
    # Whether a file that was not read may set more variables.
    has_unread_variables: bool = False
    image: str = ""
    # The CPU limit as it is written.
    cpus: str | None = None
    # The text of each mounted file, by its path.
    files: Mapping[str, Traced] = field(default_factory=dict)
    is_server: bool = False
    strays: tuple[Stray, ...] = ()
    # Why it cannot start at all.
    failure: Remark | None = None
    # What about it was not read, or explains its faults.
    remarks: tuple[Remark, ...] = ()
    inlet: Inlet | None = None

    @property
    def program(self) -> str:
        """The program's name, without its folder, or the mark of a Makefile or a notebook."""
        return posixpath.basename(self.words[0].chars).lstrip("@!") if self.words else ""

    @property
    def arguments(self) -> tuple[Traced, ...]:
        return self.words[1:]

    @property
    def settings(self) -> Bindings:
        """The variables that are TensorFlow's. No other may leave this package's results."""
        return {name: each for name, each in self.variables.items() if is_relevant(name)}

    def having(self, variables: Bindings) -> "Process":
        return replace(self, variables=self.variables | variables)

    def lacking(self, what: str, place: int) -> "Process":
        """Note that something which may set variables was not read."""
        detail = f"{what} that is named here was not read. It may size the thread pools."
        remark = Remark(place, detail, "Scan a folder or a stream that holds both.")
        return replace(self, has_unread_variables=True, remarks=(*self.remarks, remark))


@dataclass
class Survey:
    """What one file starts. `name` is its path in `tree`."""

    name: str = ""
    tree: Tree | None = None
    processes: list[Process] = field(default_factory=list)
    # Files inside this one: here-documents, what `echo` writes, and long strings of a manifest.
    # One without a name is kept by its place.
    inner: dict[str | int, Traced] = field(default_factory=dict)
    # The places of those that have been read as a deployment, or run as a script.
    visited: set[int] = field(default_factory=set)
    # The parts that speak of TensorFlow's settings and were not understood.
    unread: list[Remark] = field(default_factory=list)
    # By the place of a flag: why it does not reach Serving, or None if it is not meant to.
    causes: dict[int, Remark | None] = field(default_factory=dict)
    steps_left: int = limits.SCAN_CODE_BYTES

    def spend(self, steps: int) -> None:
        """Count work, which aliases and functions can multiply far beyond a file's size."""
        budget.spend(steps)
        self.steps_left -= steps
        if self.steps_left < 0:
            detail = "The text repeats its own parts beyond the limit for its size."
            raise TooLargeError(Problem("", detail, "Give only the part that starts TF Serving."))

    def beside(self, path: Traced, folder: str = "") -> Traced | None:
        """Read a file that this one names. All of its text is traced to that name."""
        if self.tree is None or path.is_open:
            return None
        file = posixpath.join(posixpath.dirname(self.name), folder, path.chars)
        text = self.tree.read(posixpath.normpath(file))
        self.steps_left += len(text or "")
        return None if text is None else implied(text, path.start)

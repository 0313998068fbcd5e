"""What is known of a config from the way that it came: its input, and its composing."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from tfsession import paths
from tfsession.dialects.serving import SLOT
from tfsession.situation import UNSTATED, Situation


@dataclass(frozen=True)
class Gap:
    """An open field: code sets it to a value that is known only at run time.

    The path "" stands for the whole config. `reason` and `fix` are sentences.
    """

    path: str
    reason: str
    line: int | None = None
    column: int | None = None
    fix: str | None = None


@dataclass(frozen=True, kw_only=True)
class Reading:
    """What an input says besides the config's values."""

    gaps: tuple[Gap, ...] = ()
    # The line on which the input sets each path.
    lines: Mapping[str, int] = field(default_factory=dict)
    # What the input implies, such as the host whose file it is.
    situation: Situation = UNSTATED
    # The rest of the TF Serving platform file that the config is a part of. Without a slot for
    # the config, it holds something that cannot be kept.
    platform_file: str | None = None
    # The situation that `compose` was given, which `render` writes for.
    composed_for: Situation = UNSTATED

    def without(self, is_replaced: Callable[[str], bool]) -> "Reading":
        """Forget the gaps and lines of the paths that have got other values."""
        if not self.gaps and not self.lines:
            return self
        gaps = tuple(each for each in self.gaps if not is_replaced(each.path))
        lines = {path: line for path, line in self.lines.items() if not is_replaced(path)}
        return replace(self, gaps=gaps, lines=lines)

    def then(self, later: "Reading") -> "Reading":
        """Join the readings of two layers. Lines are dropped, since they count in two inputs."""
        if self is NOTHING_READ and later is NOTHING_READ:
            return self
        platform_file = later.platform_file or self.platform_file
        if self.platform_file and platform_file != self.platform_file:
            platform_file = self.platform_file.replace(SLOT, "")
        return Reading(
            gaps=self.gaps + later.gaps,
            situation=later.situation.filled_from(self.situation),
            platform_file=platform_file,
        )

    def stored(self) -> "Reading":
        """Leave out what a pickle should not hold: a model is large, and a variable private."""
        kept = replace(self.composed_for, model=None, env={})
        return replace(self, composed_for=kept)

    def line_of(self, path: str) -> int | None:
        """Find the line that sets `path`, a field inside it, or the message around it."""
        if path in self.lines:
            return self.lines[path]
        inside = [line for each, line in self.lines.items() if paths.within(each, path)]
        if path and inside:
            return min(inside)
        around = [each for each in self.lines if paths.within(path, each)]
        return self.lines[max(around, key=len)] if around else None


NOTHING_READ = Reading()

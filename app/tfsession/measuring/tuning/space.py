"""The candidates: where the search starts, and where it can go from each."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

CALLER = -1
XLA, NO_GRAPPLER = "XLA", "no Grappler"


class Variant(NamedTuple):
    """What a candidate adds to the user's config. None leaves a choice as it is."""

    intra: int | None = None
    inter: int | None = None
    graph: str | None = None

    @property
    def name(self) -> str:
        parts = []
        if self.intra is not None:
            parts.append(f"intra {self.intra}")
        if self.inter == CALLER:
            parts.append("caller's thread")
        elif self.inter is not None:
            parts.append(f"inter {self.inter}")
        if self.graph is not None:
            parts.append(self.graph)
        return ", ".join(parts) or "default"


DEFAULT = Variant()


@dataclass(frozen=True)
class Space:
    """`default_threads` is the size that each pool has in the default. `graphs` may be tried."""

    cpus: int
    default_threads: int
    graphs: tuple[str, ...] = (XLA, NO_GRAPPLER)
    is_intra_fixed: bool = False
    is_inter_fixed: bool = False

    def first(self) -> list[Variant]:
        """List the corners of the thread counts, the likeliest first, in case time runs out."""
        cpus = self.cpus
        counts = [(cpus, CALLER), (1, CALLER), (cpus, 1), (math.isqrt(cpus), CALLER)]
        counts += [(cpus, cpus), (1, cpus), (1, 1)]
        return self._settings(counts, None)

    def around(self, setting: Variant) -> list[Variant]:
        """List what differs from a setting in one choice. XLA is slow to try, so threads lead."""
        intra, inter = setting.intra or self.cpus, setting.inter or self.cpus
        counts = [(intra // 2, inter), (intra * 2, inter)]
        counts += [(intra, other) for other in (CALLER, 1, 2)]
        if inter != CALLER:
            counts += [(intra, inter // 2), (intra, inter * 2)]
        within = ((min(intra, self.cpus), min(inter, self.cpus)) for intra, inter in counts)
        threads = self._settings((each for each in within if 0 not in each), setting.graph)
        graphs = [setting._replace(graph=graph) for graph in self.graphs]
        return [each for each in (*threads, *graphs) if each != setting]

    def _settings(self, counts: Iterable[tuple[int, int]], graph: str | None) -> list[Variant]:
        """Leave out what the user has fixed, and what only restates the default."""
        settings = []
        for intra, inter in counts:
            chosen = None if self.is_intra_fixed else intra, None if self.is_inter_fixed else inter
            if set(chosen) - {None, self.default_threads}:
                settings.append(Variant(*chosen, graph))
        return list(dict.fromkeys(settings))

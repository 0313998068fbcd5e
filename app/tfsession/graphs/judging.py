"""What stands in a graph's way in each release, and what a backport would leave of that."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice
from typing import NamedTuple
from weakref import WeakKeyDictionary

from tfsession.core import budget, limits
from tfsession.core.findings import Finding, has_errors
from tfsession.core.model import Model, split_name
from tfsession.core.schema.releases import NEWEST, RELEASES
from tfsession.core.schema.types import Proto
from tfsession.graphs import adapters, faults, flaws, ops, protos, stages, stand_ins
from tfsession.graphs.faults import Effect, Fault
from tfsession.graphs.ops import EVERY_RELEASE, Releases
from tfsession.graphs.stages import Stage

_STEPS_FOR_A_SORT, _ATTRIBUTES_IN_A_STEP = 10, 16


class Obstacle(NamedTuple):
    """A fault, with the first node that has it, in `function` or else in the graph itself.

    `unused` says that the function runs neither for a signature nor while the model opens.
    """

    fault: Fault
    releases: Releases
    effect: Effect = Effect.REFUSED
    node: str = ""
    function: str = ""
    unused: bool = False


@dataclass(frozen=True, eq=False)
class Sort:
    """The first of the nodes that fare alike. A graph of any size has only some hundred sorts."""

    node: Proto
    function: str
    stage: Stage
    producer: int

    @cached_property
    def inputs(self) -> list[int]:
        return ops.input_types(self.node) or []

    @cached_property
    def outputs(self) -> list[int] | None:
        return ops.output_types(self.node)

    def obstacles(self, releases: Releases) -> Iterator[Obstacle]:
        budget.spend(len(releases) * (1 + len(self.node.attr) // _ATTRIBUTES_IN_A_STEP))
        unused = not self.stage & (Stage.USED | Stage.VALIDATED | Stage.PLACED)
        for fault, having in faults.of_node(self.node, self.stage, self.producer, releases):
            for effect, those in faults.effects(fault, self.stage, having):
                yield Obstacle(fault, those, effect, self.node.name, self.function, unused)

    def must_go(self, releases: Releases) -> dict[str, Fault]:
        """Find the releases in which a stand-in takes its place, each with the reason.

        A fault that the newest release finds too, such as a custom op, is no matter of age.
        """
        can_be_replaced = self.function or stand_ins.can_replace_node(self.node)
        if Stage.SPARE not in self.stage or not can_be_replaced:
            return {}
        found = list(faults.of_node(self.node, self.stage, self.producer, releases | {NEWEST}))
        lasting = {fault.kind for fault, having in found if NEWEST in having}
        mendable = (pair for pair in found if pair[0].kind not in lasting)
        return {release: fault for fault, having in mendable for release in having}

    def adapted(self, releases: Releases) -> Iterator[tuple["Sort", list[Fault], Releases]]:
        """Yield it as the adapters leave it for some releases, with what they have mended."""
        for node, mended, having in adapters.fitted(self.node, bool(self.function), releases):
            yield replace(self, node=node), mended, having


class Judgement(NamedTuple):
    """A model in every release. `unmended` are the obstacles that a backport would leave."""

    obstacles: list[Obstacle]
    unmended: list[Obstacle]
    flaws: list[Finding]
    is_compiled: bool

    @property
    def opens_in(self) -> list[str]:
        return free_of(each for each in self.obstacles if each.effect is Effect.REFUSED)

    @property
    def reached(self) -> list[str]:
        """The releases that run the model after a backport, with those that need none."""
        return [] if has_errors(self.flaws) else free_of(self.unmended)

    @property
    def backports_to(self) -> list[str]:
        free = free_of(self.obstacles)
        return [each for each in self.reached if each not in free]


_judged: WeakKeyDictionary[Model, Judgement] = WeakKeyDictionary()


def judge(model: Model) -> Judgement:
    """Judge a model as each release's C API opens and runs it. That is done once for each model."""
    if model in _judged:
        return _judged[model]
    reached = (each for each in stages.of_model(model) if each[2] not in (Stage.NONE, Stage.SPARE))
    of_graph, by_sort = _survey(model.graph, reached, EVERY_RELEASE)
    found, left = list(of_graph), list(of_graph)
    for sort, obstacles in by_sort.items():
        found += obstacles
        troubled = Releases().union(*(each.releases for each in obstacles))
        for adapted, _, having in sort.adapted(troubled):
            left += adapted.obstacles(having.difference(adapted.must_go(having)))
    is_compiled = any(faults.is_compiled(each.node) for each in by_sort if Stage.USED in each.stage)
    _judged[model] = Judgement(_merged(found), _merged(left), flaws.of_model(model), is_compiled)
    return _judged[model]


def in_request(graph: Proto, release: str) -> list[Obstacle]:
    """List what a worker of one release trips over when it registers a graph and runs it."""
    found, by_sort = _survey(graph, stages.of_request(graph), Releases([release]))
    return _merged([*found, *(each for obstacles in by_sort.values() for each in obstacles)])


def free_of(found: Iterable[Obstacle]) -> list[str]:
    troubled = Releases().union(*(each.releases for each in found))
    return [each for each in RELEASES if each not in troubled]


def with_sorts(graph: Proto, staged: stages.Staged) -> Iterator[tuple[str, Proto, Sort]]:
    """Yield each node with the name of its function, and with its sort."""
    sorts: dict[Hashable, Sort] = {}
    for function, node, stage in staged:
        key = bool(function), stage, faults.sort_of(node)
        sort = sorts.get(key)
        if sort is None:
            budget.spend(_STEPS_FOR_A_SORT)
            sort = sorts[key] = Sort(node, function, stage, graph.versions.producer)
        yield function, node, sort


def _survey(
    graph: Proto, staged: stages.Staged, releases: Releases
) -> tuple[list[Obstacle], dict[Sort, list[Obstacle]]]:
    """Find the obstacles of a graph as a whole, and those of each sort of its nodes."""
    functions = {each.signature.name for each in graph.library.function}
    by_name: dict[str, Sort] = {}
    by_sort: dict[Sort, list[Obstacle]] = {}
    broken = []
    for function, node, sort in with_sorts(graph, staged):
        if sort not in by_sort:
            by_sort[sort] = [] if node.op in functions else list(sort.obstacles(releases))
        if not function and node.name in by_name:
            broken.append((node.name, Fault(faults.NAME_TAKEN, node.op, value=node.name)))
        elif not function:
            by_name[node.name] = sort
    found = []
    for release in releases:
        own, versions = ops.graph_version(release), graph.versions
        if versions.min_consumer > own or own in versions.bad_consumers:
            found.append(Obstacle(Fault(faults.GRAPH_VERSION, ""), Releases([release])))
    for name, fault in islice(chain(broken, _bad_edges(graph, by_name)), limits.PROBLEMS):
        found.append(Obstacle(fault, releases, node=name))
    return found, by_sort


def _bad_edges(graph: Proto, by_name: dict[str, Sort]) -> Iterator[tuple[str, Fault]]:
    """Yield each input in the graph itself that is not there, or has the wrong type."""
    for node in graph.node:
        taken = by_name[node.name].inputs
        for position, name in enumerate(node.input[:]):
            source, output = split_name(name)
            if source not in by_name:
                yield node.name, Fault(faults.NO_SUCH_NODE, node.op, value=source)
            elif output < 0 or (given := by_name[source].outputs) is None:
                continue
            elif output >= len(given):
                yield node.name, Fault(faults.NO_SUCH_OUTPUT, node.op, value=name)
            elif position < len(taken) and not _fits(given[output], taken[position]):
                types = map(protos.dtype_name, (given[output], taken[position]))
                yield node.name, Fault(faults.EDGE_TYPE, node.op, value=" in place of ".join(types))


def _fits(given: int, taken: int) -> bool:
    """A reference to a variable does for a value, but a value does not for a reference."""
    return taken in (given, given - ops.REF)


def _merged(found: Iterable[Obstacle]) -> list[Obstacle]:
    """Join the obstacles that have the same fault and effect."""
    joined: dict[tuple[Fault, Effect, bool], Obstacle] = {}
    for each in found:
        key = each.fault, each.effect, each.unused
        first = joined.get(key, each)
        joined[key] = first._replace(releases=first.releases | each.releases)
    return [
        each
        for each in joined.values()
        if not (each.unused and (each.fault, each.effect, False) in joined)
    ]

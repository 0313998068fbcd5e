"""A model's file, rewritten so that an older release opens it and gives the same results."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from tfsession.core.findings import Change, Finding, RefusedError, quoted, ranked
from tfsession.core.limits import LOCAL_GRAPH, Limits
from tfsession.core.model import Model, every_node
from tfsession.core.schema.releases import find_release, release_findings
from tfsession.core.schema.types import Proto
from tfsession.graphs import adapters, judging, kinds, ops, reading, stages, stand_ins, weights
from tfsession.graphs.adapters import Adaptation
from tfsession.graphs.faults import Fault
from tfsession.graphs.unpacking import unpack
from tfsession.graphs.wording import NO_BACKPORT, beyond_backport


@dataclass(frozen=True)
class Backport:
    """A model for the release `tf`. `data` is its one file, in binary."""

    tf: str
    kind: str
    changes: tuple[Adaptation, ...]
    findings: tuple[Finding, ...]
    data: bytes = field(default=b"", repr=False)


class UnmendableError(RefusedError):
    """The model cannot reach the release. `oldest` is the first that it can, if there is one."""

    can_be_forced = False

    @property
    def oldest(self) -> str | None:
        change = self.findings[0].change
        return change.options["tf"] if change else None


def backport(
    data: bytes,
    tf: str,
    *,
    name: str = "",
    tags: str | Iterable[str] | None = None,
    limits: Limits = LOCAL_GRAPH,
) -> Backport:
    """Rewrite the content of one model file. `data` may be a memory map.

    Raises UnmendableError unless the graph with these `tags` can be mended. A SavedModel's other
    graphs are mended where they can be.
    """
    release, mark = find_release(tf), os.urandom(16)
    kind, message, graphs = unpack(data, name, limits, mark)
    chosen = reading.choose_graph(graphs, tags)
    made: Counter[Adaptation] = Counter()
    findings = list(release_findings(tf))
    for meta in graphs:
        model = reading.model_of(meta, kind.name)
        if release in reaches(model):
            findings += judging.judge(model).flaws
            made.update(_mend(model, release))
            _list_ops(meta, release)
        elif meta is chosen:
            raise UnmendableError(*beyond_backport(model, release))
        else:
            findings.append(_left_as_it_is(model, release))
    if made or kinds.is_text(data):
        light = message.SerializeToString(deterministic=True)
        data = weights.put_back(message.DESCRIPTOR, light, mark, data)
    changes = tuple(replace(each, count=made[each]) for each in sorted(made))
    return Backport(release, kind.name, changes, tuple(ranked(findings)), bytes(data))


def reaches(model: Model) -> list[str]:
    """List the releases that run a model after a backport, with those that need none."""
    return judging.judge(model).reached


def _mend(model: Model, release: str) -> Iterator[Adaptation]:
    """Change a model's graph, and yield each change."""
    graph = model.graph
    nodes = list(judging.with_sorts(graph, stages.of_model(model)))
    # For each sort of node, the faults that adapters mend, and the one for which it must go.
    mended, must_go = {}, {}
    for sort in {sort for _, _, sort in nodes}:
        ((adapted, mended[sort], releases),) = sort.adapted(ops.Releases([release]))
        must_go[sort] = adapted.must_go(releases).get(release)
    going = {function: must_go[sort] for function, _, sort in nodes if function and must_go[sort]}
    for function, node, sort in nodes:
        if function in going:
            continue
        if fault := must_go[sort]:
            graph.node.extend(stand_ins.replace_node(node))
            yield _stand_in("a node", fault)
        else:
            yield from filter(None, (adapters.adapt(node, x, bool(function)) for x in mended[sort]))
    for each in graph.library.function:
        if fault := going.get(each.signature.name):
            stand_ins.replace_function(each)
            yield _stand_in("a function", fault)


def _stand_in(part: str, fault: Fault) -> Adaptation:
    detail = f"Replaced {part} that no signature needs by one that fails if run: {fault}."
    return Adaptation("stand-in", fault.op, detail, 1)


def _list_ops(meta: Proto, release: str) -> None:
    """List the ops that a MetaGraphDef now uses, as the release defines them, if it lists any."""
    listed = meta.meta_info_def.stripped_op_list
    if own := {each.name: each for each in listed.op}:
        used = sorted({node.op for _, node in every_node(meta.graph_def)})
        definitions = (ops.in_release(op, release) or own.get(op) for op in used)
        listed.CopyFrom(type(listed)(op=filter(None, definitions)))


def _left_as_it_is(graph: Model, release: str) -> Finding:
    tags = ",".join(graph.tags)
    detail = f"The graph with the tags {quoted(tags)} cannot reach {release}, and is unchanged."
    change = Change(options={"tags": tags})
    return NO_BACKPORT.at("", detail, "Choose its tags to learn why.", "warning", change)

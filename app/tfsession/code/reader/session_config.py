"""TensorFlow Scala's `SessionConfig(...)`, and the ClusterConfig that it may hold."""

from tfsession.code.reader import calls, constants, methods, shapes
from tfsession.code.reader.arithmetic import Uncertain
from tfsession.code.reader.calls import Call
from tfsession.code.reader.state import Added, CodeReader, Given, Ref
from tfsession.code.syntax.nodes import Node
from tfsession.core import limits
from tfsession.core.dialects.scala import PARAMETERS, Parameter
from tfsession.core.findings import nearest

_BY_NAME = {each.name: each for each in PARAMETERS}


def filled(r: CodeReader, ref: Ref, call: Call) -> Ref:
    """Set the arguments, which go by position or by name."""
    # A paste that is cut off among the arguments must not pass for whole.
    if rest := shapes.cut_off(call.arguments):
        r.write(ref, "merge", call.callee, Given(rest, call.node))
    by_position = {} if rest else dict(zip(_BY_NAME, call.arguments, strict=False))
    for name, node in [*by_position.items(), *call.keywords.items()][: limits.PROBLEMS]:
        if name in _BY_NAME:
            _set(r, methods.part_at(ref, _BY_NAME[name].path), _BY_NAME[name], node)
        else:
            close = nearest(name, _BY_NAME)
            fix = f"Did you mean {close}?" if close else "Remove it."
            r.fault(ref.message, call.node, f"SessionConfig has no parameter {name}.", fix)
    ref.message.is_frozen = True
    return ref


def _set(r: CodeReader, ref: Ref, parameter: Parameter, node: Node) -> None:
    """Set a field from its argument. What is not understood is given as it is, and so is open."""
    value, made = constants.value(r, node), shapes.settled(r, node)
    case_object = value.name.rpartition(".")[2] if isinstance(value, Uncertain) else ""
    numbers = [constants.value(r, each) for each in shapes.items(r, made) or [made]]
    r.write(ref, "set", node, None)
    if case_object in parameter.objects:
        r.write(ref, "set", node, Given(parameter.objects[case_object], node))
    elif parameter.type == "Seq[Int]" and all(type(each) is int for each in numbers):
        r.write(ref, "set", node, Given(",".join(map(str, numbers)), node))
    elif parameter.name == "sessionInterOpThreadPools" and shapes.entries(r, made):
        for pool in shapes.items(r, made) or ():
            for name, each in zip(("global_name", "num_threads"), pool.parts[-2:], strict=False):
                r.write(ref.part(Added(pool)), "merge", node, Given(None, pool))
                r.write(methods.part_at(ref.part(Added(pool)), name), "set", node, each)
    elif made.kind == "call" and made.parts[0].text == "ClusterConfig" and len(made.parts) == 2:
        _set_jobs(r, ref, node, calls.call_at(r, made).given[0])
    else:
        r.write(ref, "set", node, node)


def _set_jobs(r: CodeReader, cluster: Ref, node: Node, table: Node) -> None:
    """Read `Map("ps" -> JobConfig(Map(0 -> "a")))`, whose jobs go in the order of their names."""
    jobs = shapes.entries(r, shapes.settled(r, table))
    r.write(cluster, "set", node, table if jobs is None else Given(None, node))
    for name, job in sorted(jobs or (), key=lambda each: str(each[0])):
        item = methods.part_at(cluster, "job").part(Added(job))
        has_map = len(job.parts) == 2 and job.parts[1].kind == "call"
        r.write(methods.part_at(item, "name"), "set", node, Given(name, job))
        r.write(methods.part_at(item, "tasks"), "set", node, job.parts[1] if has_map else job)

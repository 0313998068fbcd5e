"""An obstacle in words: what a release lacks, and how to get around that."""

from tfsession.findings import nearest, quoted
from tfsession.graphs import libraries, ops
from tfsession.graphs.nodes import Fault, Kind

# Each ends a sentence such as "The model does not open in 2.4: ...".
_REASONS = {
    Kind.UNKNOWN_OP: "there is no op {op}",
    Kind.REMOVED_OP: "the op {op} was removed",
    Kind.UNKNOWN_ATTRIBUTE: "{op} has no attribute {attribute}",
    Kind.INPUT_TYPE: "{op} has no attribute {attribute}, and so takes no {value}",
    Kind.MISSING_ATTRIBUTE: "{op} needs the attribute {attribute}",
    Kind.MISSING_TYPE: "{op} needs the attribute {attribute}",
    Kind.INPUT_COUNT: "the number of inputs of {op} must be {value}",
    Kind.BAD_VALUE: "the attribute {attribute} of {op} cannot be {value}",
    Kind.BAD_LAYOUT: "the attribute {attribute} of {op} cannot be {value}",
    Kind.UNKNOWN_TYPE: "there is no type {value}, which {op} uses",
    Kind.NO_KERNEL: "{op} has no CPU kernel",
    Kind.OTHER_TASK: "a node is pinned to {value}, which only a cluster has",
    Kind.GRAPH_VERSION: "the graph's versions rule that out",
    Kind.NAME_TAKEN: "two nodes are named {value}",
    Kind.NO_SUCH_NODE: "{op} reads the node {value}, which the graph lacks",
    Kind.NO_SUCH_OUTPUT: "{op} reads {value}, and that node has no such output",
    Kind.EDGE_TYPE: "{op} is given {value}",
}
_LONGEST_NAME = 60


def reason(fault: Fault) -> str:
    op, attribute, value = map(name, (fault.op, fault.attribute, fault.value))
    text = _REASONS[fault.kind].format(op=op, attribute=attribute, value=value)
    if fault.kind is Kind.NO_KERNEL and value:
        return f"{text} for {value}"
    return text


def name(text: str) -> str:
    """Show a name from the graph as it is, or quoted and cut short if it is odd."""
    if len(text) <= _LONGEST_NAME and text.isprintable():
        return text
    return quoted(text)


def is_custom(fault: Fault) -> bool:
    return fault.kind is Kind.UNKNOWN_OP and not ops.releases_with(fault.op)


def custom_op_fix(op: str) -> str:
    if library := libraries.library_of(op):
        return f"It comes from {library}. Load that library first, as with TF_LoadLibrary."
    fix = "Load its library first, as with TF_LoadLibrary, unless a later release has it."
    if meant := nearest(op, ops.names(), cutoff=0.9):
        return f"Did you mean {meant}? {fix}"
    return fix

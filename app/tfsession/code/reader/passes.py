"""Reads a whole program, one kind of thing after the other."""

from tfsession.code import names
from tfsession.code.program_text import Code
from tfsession.code.reader import eager, handover, makers, sessions
from tfsession.code.reader.state import CodeReader, Ref
from tfsession.code.syntax.nodes import Node
from tfsession.core.findings import too_deep
from tfsession.core.schema.types import MessageType


def read(code: Code, of: MessageType, *, is_paste: bool) -> CodeReader:
    """Read a program. Where a name fits several messages, `of` is preferred.

    A site of a file holds what its function returns, but a paste what its session gets.
    """
    try:
        r = CodeReader(code, of, follows_results=is_paste)
        sessions.find_variables(r)
        makers.find(r)
        if code.language.is_python:
            eager.find(r)
            # The string that `exec` runs may change any message.
            for node in [each for each in r.by_name["exec"] if each.kind == "name"][:1]:
                for message in r.messages:
                    r.spoil(Ref(message), node.parent)
        handover.find(r)
        sessions.find(r)
    except RecursionError:
        raise too_deep() from None
    return r


def unread(r: CodeReader) -> list[Node]:
    """List the code that could not be parsed, and makes or sets a config."""
    listed = r.by_kind["unread"]
    r.spend(sum(len(each.parts) for each in listed) * 4)
    return [x for x in listed if not x.text and any(_is_setting(r, each) for each in x.parts)]


def _is_setting(r: CodeReader, word: Node) -> bool:
    if word.kind != "name" or r.code.text.endswith(("*", "void ", "fn "), 0, word.start):
        return False
    owners, following = names.owners(r.type), r.code.text[word.end : word.end + 3].lstrip()
    found = names.accessor(names.squashed(word.text), owners)
    if found and (found.prefix in ("set", "put", "mutable") or following.startswith("=")):
        return owners[found.field] in (r.type, *names.parts(r.type))
    is_maker = word.text == "ConfigProto" and following.startswith(("(", "{", "."))
    return is_maker or "SetConfig" in word.text or word.text in eager.CALLS

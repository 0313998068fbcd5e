"""A shell's variables, as far as its script decides them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from tfsession.core import budget
from tfsession.deployments import programs, words
from tfsession.deployments.bindings import Binding, Bindings, assigned
from tfsession.deployments.traced import OPEN, Traced, implied, joined, spaced

ASSIGNMENT = re.compile(r"(?P<name>[A-Za-z_]\w*+)(?P<index>\[[^\]]*+\])?(?P<appends>\+?)=")
# A name that a text may assign to: one without a $ before it, or that of ${N:=4}.
_WRITTEN_NAME = re.compile(r"(?<![$\w{])[A-Za-z_]\w*+|(?<=\{)\w++(?=:?=)")
_EXPORTS = re.compile(r"\b(?:export|declare|typeset|unset|set -\w*a)")
# `set -a` exports all that is assigned after it. The sign is kept as a variable of this name.
_ALL = "-a"
_SETS_ALL = re.compile(r"\bset (?:\S++ )*?([-+])(?:[a-z]*a[a-z]*|o allexport)\b")
_MOVES_ARGUMENTS = re.compile(r"\bshift\b|\bset (?:--|[^-+])")
_ITEM = re.compile(f"[^{words.ITEM_END}]*+{words.ITEM_END}")


@dataclass
class ShellScope:
    """A name that is missing from `values` may come from outside. "@" holds the arguments."""

    values: Bindings = field(default_factory=dict)
    # With whether each is sure to be exported.
    exported: dict[str, bool] = field(default_factory=dict)
    # Whether a script that was not read may have set more.
    is_incomplete: bool = False

    def lookup(self, name: str) -> Traced | None:
        if name.isdigit() and "@" in self.values:
            # An open argument may stand for several, and so move those behind it.
            items = self.values["@"].value.findall(_ITEM)[: int(name[:9])]
            is_known = 0 < len(items) == int(name[:9]) and not joined(items).is_open
            return items[-1] if is_known else None
        if name not in self.values:
            return None
        value = self.values[name].value
        # IFS changes where a value is split, and may do so anywhere.
        if "IFS" in self.values and re.search(rf"[^\w{words.ITEM_END}]", value.chars):
            return None
        return value

    def environment(self) -> Bindings:
        """List the variables that a command inherits."""
        known = ((name, x) for name, x in self.values.items() if name in self.exported)
        return {name: x if self.exported[name] else _opened(x) for name, x in known}

    def assign(self, variables: Bindings, *, exports: bool = False) -> None:
        self.values |= variables
        sign = self.values[_ALL].value.chars if _ALL in self.values else "+"
        if exports or sign == "-":
            self.exported |= dict.fromkeys(variables, True)
        elif sign == OPEN:
            self.exported = dict.fromkeys(variables, False) | self.exported

    def set_arguments(self, given: Sequence[Traced]) -> None:
        self.values["@"] = Binding(Traced(), spaced(given, words.ITEM_END))

    def evaluate(self, word: Traced) -> Bindings:
        """Work out N=4, N+=4 or N=(a b). Any other word, such as N, names variables."""
        match = ASSIGNMENT.match(word.chars)
        if match is None:
            return assigned(words.split(word, self.lookup))
        name, written = word.group(match, "name"), word[match.end() :]
        if match["index"]:
            value = name.opened()
        elif written.chars.startswith("("):
            items = words.split(written[1:-1].masked(programs.COMMENT), self.lookup)
            value = spaced(items, words.ITEM_END)
        else:
            value = joined(words.split(written, self.lookup, is_value=True))
        if match["appends"]:
            earlier = self.values.get(name.chars, Binding(name, name.opened())).value
            is_same_kind = (words.ITEM_END in earlier.chars) == (words.ITEM_END in value.chars)
            value = earlier + value if is_same_kind or not earlier else name.opened()
        return {name.chars: Binding(name, value)}

    def declare(self, keyword: str, written: Sequence[Traced]) -> bool:
        """Run export, local, declare or unset, and tell whether all the names in it are known."""
        options = "".join(each.chars[1:] for each in written if each.chars.startswith("-"))
        declared: Bindings = {}
        for word in (each for each in written if not each.chars.startswith("-")):
            keeps_value = keyword != "local" and word.chars in self.values
            declared |= (
                {word.chars: self.values[word.chars]} if keeps_value else self.evaluate(word)
            )
        if keyword == "unset" and "f" not in options:
            self.values |= {name: _opened(each) for name, each in declared.items()}
            self.exported = {name: x for name, x in self.exported.items() if name not in declared}
        elif "f" not in options:
            self.assign(declared, exports=keyword == "export" or "x" in options)
        if options.strip("xragfv"):
            self.forget_written(implied("declare ", 0) + spaced(written))
        return not any(each.name.is_open for each in declared.values())

    def run_set(self, command: Traced) -> None:
        """Run `set` or `shift`."""
        if _MOVES_ARGUMENTS.search(command.chars):
            self.values.pop("@", None)
        if switch := _SETS_ALL.search(command.chars):
            self.values[_ALL] = Binding(command, command.group(switch, 1))

    def forget(self, names: Iterable[str]) -> None:
        """Make the values of some variables open."""
        self.assign({name: _opened(self.values[name]) for name in self.values.keys() & names})

    def lose_track(self) -> None:
        self.forget(self.values.keys() - {"@", _ALL})
        self.is_incomplete = True

    def forget_written(self, text: Traced) -> None:
        """Make open each variable that a text, which is not followed, may assign to."""
        branch = self.copy()
        branch.run_set(text)
        self.merge([branch])
        names = self.values.keys() & _WRITTEN_NAME.findall(text.chars)
        self.forget(names)
        if _EXPORTS.search(text.chars):
            self.exported |= dict.fromkeys(names, False)

    def copy(self) -> "ShellScope":
        budget.spend(len(self.values) // 10)
        return ShellScope(dict(self.values), dict(self.exported), self.is_incomplete)

    def merge(self, branches: Iterable["ShellScope"]) -> None:
        """Make open all in which a branch, which may or may not have run, differs."""
        before = self.copy()
        for branch in branches:
            for name, each in (before.values | branch.values).items():
                if before.values.get(name) != branch.values.get(name):
                    self.values[name] = _opened(each)
            moved = branch.exported.items() ^ before.exported.items()
            self.exported |= {name: False for name, _ in moved}
            self.is_incomplete |= branch.is_incomplete


def _opened(variable: Binding) -> Binding:
    return Binding(variable.name, implied(OPEN, variable.name.start))

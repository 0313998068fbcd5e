"""What the code does with a config: where it runs it, and what keeps it from taking effect."""

import re
from collections.abc import Iterator
from itertools import islice

from tfsession.code import code_rules, converting, languages, names
from tfsession.code.converting import Contents
from tfsession.code.reader.state import BuiltMessage, CodeReader, Made, Moment, Opening
from tfsession.core import limits
from tfsession.core.config import Config, source_of, stated, type_of, walk
from tfsession.core.dialects import environment, tf_config
from tfsession.core.dialects.environment import INTER, INTRA
from tfsession.core.findings import Finding
from tfsession.core.message_table import CONFIG
from tfsession.core.situation import Situation

# Signs of the libraries that are a host of their own.
_LIBRARIES = {"spark-nlp": r"[cC]onfigProtoBytes\b", "djl": r'optOption\(\s*+"ConfigProto"'}
_CPPFLOW = r"\bcppflow(?:::|/)"
_TENSORFLOW_SCALA = r"\bSessionConfig\s*\("
_TENSORFLOW_NET = r"\busing (?:static )?Tensorflow\b|\btf\.\w"
# Emgu TF and TensorFlowSharp are C# too, and hand the config straight to the C API.
_OTHER_CSHARP = r"\bEmgu\b|\bTFSession|\.ToProtobuf\("
# Code that runs TensorFlow in sessions that it does not make itself.
_RUNS_A_MODEL = r"\.(?:fit|fit_generator|predict|train|evaluate)\("
_CORES = r"(?i)core|thread|cpu_?count|nproc|processor|numcpu"
_MOST_FIELDS = 5


def situation(r: CodeReader, made: Made) -> Situation:
    """Tell where the config runs, as far as the code shows that."""
    sessions = _sessions_of(r, made)
    contexts = {each.context for each in sessions if each.context}
    uses = [each.moment for each in sessions] or made.uses
    if made.is_eager:
        # TensorFlow 2 reads its variables when it starts, which is after these calls.
        uses = [made.born._replace(node=r.root)]
    env = variables_before(r, uses[-1]) if uses else {}
    return Situation(context=max(contexts, default=None), host=_host(r, made), env=env)


def variables_before(r: CodeReader, use: Moment) -> dict[str, str]:
    """List TensorFlow's variables that the code has certainly set at a moment."""
    env: dict[str, str] = {}
    r.spend(len(r.environment) // 8)
    for name, value, when in r.environment:
        # What the top of the file sets comes before any function runs.
        is_later = when.time > use.time and when.node.function is use.node.function
        if is_later or not environment.is_relevant(name):
            continue
        if isinstance(value, str) and when.guards <= use.guards:
            env[name] = str(value)
        else:
            env.pop(name, None)
    return env


def _sessions_of(r: CodeReader, made: Made) -> list[Opening]:
    return [each for each in r.sessions if made in each.configs]


def _host(r: CodeReader, made: Made) -> str | None:
    """Tell the host from the API in use. Code that only prints a config's bytes has none."""
    text = r.code.text
    if library := next((name for name, sign in _LIBRARIES.items() if re.search(sign, text)), None):
        return library
    if r.language is languages.SCALA and re.search(_TENSORFLOW_SCALA, text):
        return "scala"
    if r.language.is_c and made.holder:
        return "cppflow" if re.search(_CPPFLOW, text) else languages.C.host
    if _sessions_of(r, made) or made.is_eager or made.holder or made.is_options:
        return host_of_language(r)
    return None


def host_of_language(r: CodeReader) -> str | None:
    if r.language is languages.CSHARP:
        text = r.code.text
        if not re.search(_TENSORFLOW_NET, text) or re.search(_OTHER_CSHARP, text):
            return None
    return r.language.host


def findings(r: CodeReader, made: Made, found: Contents, *, is_whole_file: bool) -> list[Finding]:
    """List what is wrong with the way in which the code makes and uses a config."""
    config = found.config
    if type_of(config).message is not CONFIG:
        return []
    return [
        *_replaced(r, made, config),
        *_no_session(r, made, config, is_whole_file),
        *_earlier_session(r, made, config),
        *_pool_set_twice(r, made),
        *_cpus_for_cores(r, found),
        *_missing_class(r, made),
    ]


def paths_set(config: Config) -> list[str]:
    """List the fields that a config gives a value other than the default, or leaves open."""
    leaves = walk.leaves(type_of(config), stated(config))
    known = (each.path for each in leaves if each.value or each.path.endswith("]"))
    gaps = [each.path for each in source_of(config).gaps if each.path]
    return [*islice(known, limits.PROBLEMS), *gaps]


def replacement(r: CodeReader, made: Made) -> tuple[Made, Moment, bool] | None:
    """Find the config that session options are given after this one, before any session opens.

    With it come the call that does so, and whether that call certainly runs.
    """
    r.spend(len(r.given) // 8)
    own = next((use for config, use in reversed(r.given) if config is made), None)
    opened = [each.moment.time for each in _sessions_of(r, made)]
    for config, use in r.given if own else ():
        if not own or config.holder is not made.holder or use.time <= own.time:
            continue
        if any(own.time < each < use.time for each in opened):
            return None
        if use.guards <= own.guards or own.guards <= use.guards:
            return config, use, use.guards <= own.guards
    return None


def _replaced(r: CodeReader, made: Made, config: Config) -> Iterator[Finding]:
    found = replacement(r, made)
    if found is None:
        return
    later, use, _ = found
    kept = paths_set(converting.convert(r, type_of(config), later).config)
    detail = f"Line {r.code.line(use.node)} sets a second config, which replaces this one."
    for path in paths_set(config):
        if path not in kept:
            fix = "Join them, and make one call."
            yield r.code.finding(code_rules.REPLACED_CONFIG, use.node, detail, fix, path)


def _no_session(r: CodeReader, made: Made, config: Config, is_whole: bool) -> Iterator[Finding]:
    """Warn of a config whose every way is known, and leads to no session."""
    is_placed = made.is_escaped or made.is_eager or _sessions_of(r, made)
    if is_placed or (made.uses and r.language.is_python):
        return
    functions = {each for each in made.born.guards if each.parent.kind == "function"}
    bare = [each.moment for each in r.sessions if each.is_bare and functions <= each.moment.guards]
    # Another file can import a global config, but one that runs a model meant it for itself.
    is_out_of_reach = functions or re.search(_RUNS_A_MODEL, r.code.text)
    if bare:
        line = r.code.line(bare[-1].node)
        detail = f"The session on line {line} is made without this config, so this does nothing."
    elif is_whole and (made.holder or not made.uses) and is_out_of_reach:
        detail = "The code gives this config to nothing, so this does nothing."
    else:
        return
    fix = "Give it to the session."
    if isinstance(made, BuiltMessage) and made.type is not type_of(config):
        fix = f"Put this {made.type.name} into a ConfigProto, and give that to the session."
    elif r.language.is_python:
        fix = "Pass it as Session(config=...). For Keras in TensorFlow 2, use the tf.config calls."
    for path in paths_set(config)[:_MOST_FIELDS]:
        yield r.code.finding(code_rules.NO_SESSION, made.node, detail, fix, path)


def _earlier_session(r: CodeReader, made: Made, config: Config) -> Iterator[Finding]:
    """Warn of thread counts that come too late: the first session makes the process's pools."""
    own, values = _sessions_of(r, made), stated(config)
    if not own or own[0].context:
        return
    now = own[0].moment
    earlier = next((each for each in r.sessions if each.moment.precedes(now)), None)
    if earlier is None or earlier.context or made in earlier.configs:
        return
    # A function may run in a process of its own.
    if earlier.moment.node.function is not now.node.function:
        return
    still_open = {each.path for each in source_of(config).gaps}
    pools = [INTRA]
    if not values.use_per_session_threads and not values.session_inter_op_thread_pool:
        pools.append(INTER)
    for path in pools:
        count, first = getattr(values, path), _thread_count(r, earlier, path)
        if first is not None and (path in still_open or 0 < count != first):
            line = r.code.line(earlier.moment.node)
            detail = (
                f"The session on line {line} has made the process's pool, so this does nothing."
            )
            fix = "Give this config to the first session too."
            yield r.code.finding(code_rules.EARLIER_SESSION, now.node, detail, fix, path)


def _thread_count(r: CodeReader, session: Opening, name: str) -> int | None:
    """Find what a session asks of one of the process's pools. None means that it is not known."""
    if session.is_bare:
        return 0
    if len(session.configs) != 1 or getattr(session.configs[0], "origin", None):
        return None
    of = names.config_class(r.type)
    config, _, problems, *_ = converting.convert(r, of, session.configs[0])
    own_pools = {"use_per_session_threads", "session_inter_op_thread_pool"}
    doubts = {each.path for each in source_of(config).gaps} & {"", name}
    is_own = name == INTER and any(x.partition("[")[0] in own_pools for x in paths_set(config))
    count: int = getattr(stated(config), name)
    return None if problems or doubts or is_own or count < 0 else count


def _pool_set_twice(r: CodeReader, made: Made) -> Iterator[Finding]:
    if not isinstance(made, BuiltMessage):
        return
    for name, other in ((INTRA, INTER), (INTER, INTRA)):
        moments = [
            x.moment for x in made.writes if x.given and x.keys == (made.type.fields.get(name),)
        ]
        if len(moments) < 2 or any(x.keys == (made.type.fields[other],) for x in made.writes):
            continue
        first, second = moments[-2:]
        lines = r.code.line(first.node), r.code.line(second.node)
        # Changing a value that a constructor was given is no slip, and nor is `+=`.
        is_changed = first.node.statement is made.node.statement or name in r.code.of(second.node)
        is_used_between = any(first.time < each.time < second.time for each in made.uses)
        is_near = first.guards == second.guards and 0 <= lines[1] - lines[0] < 3
        if is_near and not is_changed and not is_used_between:
            detail = f"Lines {lines[0]} and {lines[1]} both set this, and none sets {other}."
            fix = f"One of them is probably meant for {other}."
            yield r.code.finding(code_rules.POOL_SET_TWICE, second.node, detail, fix, name)


def _cpus_for_cores(r: CodeReader, found: Contents) -> Iterator[Finding]:
    """Warn of a count of CPU devices that is open, which the rules therefore pass over."""
    path = tf_config.CPU_COUNT
    is_open = any(each.path == path for each in source_of(found.config).gaps)
    if not is_open or path not in found.places or re.search("(?i)/cpu:[1-9%{]", r.code.text):
        return
    if re.search(_CORES, r.code.of(found.places[path])):
        detail = "This makes logical CPU devices. It neither adds nor limits threads or cores."
        fix = f"Set {INTRA} and {INTER} instead."
        yield r.code.finding(code_rules.CPUS_FOR_CORES, found.places[path], detail, fix, path)


def _missing_class(r: CodeReader, made: Made) -> Iterator[Finding]:
    """Answer a paste that includes TensorFlow 2's complaint about `tf.ConfigProto`."""
    found = re.search(r"AttributeError: module 'tensorflow' has no attribute '(\w+)'", r.code.text)
    if found and f"tf.{found[1]}" in r.code.text:
        detail = f"TensorFlow 2 has no tf.{found[1]}."
        yield r.code.finding(
            code_rules.OLD_API, made.node, detail, f"Write tf.compat.v1.{found[1]}."
        )

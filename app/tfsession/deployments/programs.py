"""Which program a command ends up running, and whether that is TF Serving."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from tfsession.core.dialects import environment, serving
from tfsession.deployments.bindings import Binding, assigned
from tfsession.deployments.process import Process, Remark, Stray, Survey
from tfsession.deployments.traced import OPEN, Traced, implied

SERVER, ENTRY_POINT = "tensorflow_model_server", "tf_serving_entrypoint.sh"
SHELLS = ("sh", "bash", "dash", "ash", "zsh", "ksh")
ENGINES = ("docker", "podman", "nerdctl", "nvidia-docker")
# These run the command that follows their own options.
_WRAPPERS = re.compile(
    "exec|env|sudo|nohup|time|timeout|nice|ionice|setsid|stdbuf|taskset|numactl|srun|winpty"
    "|tini|dumb-init|gosu|su-exec"
)
_STARTING = (SERVER, ENTRY_POINT, *SHELLS)
# After one of these, the command starts without any variable.
_CLEARING = re.compile(
    r"env (?:-i?|--ignore-environment) |exec -l?cl? |sudo (?!(?:\S++ ){0,2}(?:-E|--preserve-env) )"
)
_UNSETTING = re.compile(r" (?:-u ?|--unset[ =])(\w++)")
# These do nothing with Serving's flags, where a slip has handed them some.
_TOOLS = ("tee", "cat", "tail", "sleep", "wait", "logger", "cd", "true")
# These only prepare or watch a server, so TensorFlow's variables mean nothing to them.
_CHORES = (*_TOOLS, "mkdir", "cp", "mv", "rm", "ln", "ls", "chmod", "chown", "tar", "curl", "wget")
_BUILTINS = (":", "false", "exit", "return", "trap", "ulimit", "umask", "kill", "pushd", "popd")
# These speak of a flag without meaning to pass it on.
_TEXT_TOOLS = re.compile("echo|printf|[ep]?grep|sed|awk|pkill|log|info|set|test")

# Such as tensorflow/serving:2.14.1, or a copy like gcr.io/acme/tensorflow-serving.
_IMAGE = re.compile(r"tensorflow[/_-]serving\b|(?:^|/)tf-?serving(?:[:@]|$)")
_PLAIN_IMAGE = re.compile(r"(?<![\w.-])tensorflow[/-]serving(?![\w/.-])")
_SAGEMAKER_IMAGE = re.compile(r"/tensorflow-inference[:@]|sagemaker-tensorflow-serving")
# The release in an image whose tags are TensorFlow's, such as tensorflow/serving:2.7.0-gpu.
_TAG = re.compile(
    r"(?:tensorflow[/-](?:serving|tensorflow|inference)):v?([12]\.[0-9]{1,2})(?![0-9" + OPEN + "])"
)
# Serving's program, its image or one of its own flags, anywhere in a text.
MENTION = re.compile(
    rf"{SERVER}|tensorflow[/_-](?:serving\b|inference:)|tf-?serving:|tf_serving_entrypoint"
    r"|--(?:tensorflow_(?:int|sess)|rest_api_port|model_base_path|platform_config_file)"
)
# A flag that only Serving has.
OWN_FLAG = re.compile(
    r"--(?:tensorflow_(?:int|sess)|rest_api_port|model_base_path|(?:model|platform)_config_file)"
)
# A flag that concerns the session, such as --tensorflow_intra_op_parallelism.
_NAMES = (*serving.FILES, serving.FLAGS[serving.FRACTION], serving.BATCHING_SWITCH)
SESSION_FLAG = re.compile(
    rf"(?<![\w-])--(?:tensorflow_(?:int|sess)\w*+|xla_[cg]pu_compilation_enabled"
    rf"|{'|'.join(each[2:] for each in _NAMES)})\b"
)
# A whole line, or the end of one: `# as before`.
COMMENT = re.compile(r"(?m)(?:^|(?<=\s))#.*+")


def is_serving_image(image: str) -> bool:
    """Tell whether an image starts Serving by itself. Those for development start a shell."""
    return bool(_IMAGE.search(image) or _SAGEMAKER_IMAGE.search(image)) and "devel" not in image


def release_in(image: str) -> str | None:
    """Find the release that an image's tag names, such as 2.7."""
    tag = _TAG.search(image)
    return tag[1] if tag else None


def in_container(
    container: Process, entry: Sequence[Traced] | None, arguments: Sequence[Traced]
) -> Process:
    """Put a container's command together. Without an `entry` point, its image's is taken."""
    if entry is None and is_serving_image(container.image):
        entry = [implied(ENTRY_POINT, container.place)]
        if not (arguments or "tensorflow/serving" in container.image):
            # In another image, a first argument may replace the command that starts Serving.
            container = replace(container, inlet=None)
        if not (arguments or _PLAIN_IMAGE.search(container.image)):
            # An image of the user's own may have any flags built in.
            arguments = [implied(OPEN, container.place)]
    elif entry is None and arguments and arguments[0].chars.startswith("-"):
        is_server = any(OWN_FLAG.match(each.chars) for each in arguments)
        entry = [implied(SERVER if is_server else OPEN, container.place)]
    container = replace(container, words=(*filter(None, entry or ()), *arguments))
    if entry and SESSION_FLAG.match(entry[0].chars):
        detail = "A flag stands in the place of the entry point, so the container cannot start."
        fix = "Give flags as a pod's args, Compose's command or a Dockerfile's CMD."
        return failed(container, entry[0].start, detail, fix)
    return container


def failed(process: Process, place: int, detail: str, fix: str) -> Process:
    """Make the server that a broken command was meant to start."""
    words = (implied(SERVER, process.place),)
    return replace(process, words=words, failure=Remark(place, detail, fix), inlet=None)


def is_cut_off(process: Process) -> bool:
    """Tell the rest of a `docker run` whose line above does not go on."""
    given = [each.chars for each in process.words]
    has_image = any(re.fullmatch(r"tensorflow/serving(?::\S++)?", each) for each in given)
    is_before_flags = "tensorflow/serving" in given[0] and any(map(OWN_FLAG.match, given))
    return has_image and bool(re.match("--?[a-z]", given[0]) or is_before_flags)


def is_chore(process: Process) -> bool:
    """Tell a command of a script that surely runs no TensorFlow."""
    return process.program in (*_CHORES, *_BUILTINS) and not process.image


def unwrapped(process: Process) -> Process | None:
    """Find the command that a program such as env or sudo runs, if this is one."""
    if process.program in _STARTING or _TEXT_TOOLS.fullmatch(process.program):
        return None
    line = " ".join([process.program, *(each.chars for each in process.arguments)])
    inner = [*_STARTING, *ENGINES, "env", "sudo"] if _WRAPPERS.fullmatch(process.program) else []
    # Any other program that is given Serving's name and its flags is taken to start it.
    inner += [SERVER] if OWN_FLAG.search(line) else []
    variables = {} if _CLEARING.match(line) else dict(process.variables)
    for name in _UNSETTING.findall(line) if process.program == "env" else ():
        variables.pop(name, None)
    for index, word in enumerate(process.arguments):
        if "=" not in word.chars and posixpath.basename(word.chars) in inner:
            return replace(process, words=process.arguments[index:], variables=variables)
        if process.program in ("env", "sudo") and re.match(r"\w++=", word.chars):
            variables |= assigned([word])
    if variables == process.variables:
        return None
    words = (implied(OPEN, process.place), *process.arguments)
    return replace(process, words=words, variables=variables)


def script_of(process: Process, survey: Survey) -> tuple[Traced, ...]:
    """Find the text of the script that a process runs, and then its arguments, if it is here."""
    rest, options = process.words, ""
    if process.program in SHELLS:
        rest = process.arguments
        while rest and rest[0].chars.startswith("-"):
            options += f" {rest[0].chars}"
            rest = rest[2:] if options.endswith("o") else rest[1:]
    if not rest:
        return ()
    if re.search(" -[a-z]*c", options):
        detail = "It stands behind the string of sh -c, which makes it the shell's own argument."
        lose(survey, rest[1:], detail, "Put the whole command into that one string.")
        return rest[:1] + rest[2:]
    path = rest[0].chars.removeprefix("./")
    script = survey.inner.get(path) or process.files.get(path)
    return (script, *rest[1:]) if script else ()


def identified(process: Process, survey: Survey) -> Process:
    """Mark a process that is Serving, and give it the flags that its image adds."""
    if process.program == ENTRY_POINT:
        return replace(_with_image_flags(process), is_server=True)
    if process.program == SERVER:
        is_query = [each.chars for each in process.arguments] in (["--version"], ["--help"])
        return replace(process, is_server=not is_query)
    if process.program in _TOOLS:
        detail = f"It is an argument of {process.program}."
        lose(survey, process.arguments, detail, "Move it into Serving's own command.")
    elif _may_start_serving(process):
        # What else it passes on is open. A bare -- ends its own options.
        given = (each for each in process.arguments if each.chars != "--")
        words = (process.words[0], implied(OPEN, process.place), *given)
        return replace(process, words=words, is_server=True, inlet=None)
    elif not _is_assignment(process):
        excuse(survey, process.words)
    return process


def _may_start_serving(process: Process) -> bool:
    """Tell a script of the user's own: it gets Serving's flags, or is what Serving's image runs."""
    if _TEXT_TOOLS.fullmatch(process.program) or _is_assignment(process):
        return False
    if any(re.match(r"--tensorflow_(?:int|sess)\w++=", each.chars) for each in process.arguments):
        return True
    return process.program.endswith(".sh") and is_serving_image(process.image)


def _is_assignment(process: Process) -> bool:
    """Tell a Makefile's `FLAGS := ...`, which a shell would take for a command."""
    return any(re.fullmatch("[:?+]?=", each.chars) for each in process.arguments[:1])


def _with_image_flags(process: Process) -> Process:
    """Add the flags of an image's entry point. The MKL and SageMaker ones take variables."""
    variables = dict(process.variables)
    flags: list[Traced] = []

    def given(name: str, default: str) -> Binding:
        unset = implied(OPEN if process.has_unread_variables else default, process.place)
        return variables.setdefault(name, Binding(implied(name, process.place), unset))

    if _SAGEMAKER_IMAGE.search(process.image):
        counts = {path: given(name, "") for path, name in environment.SAGEMAKER_THREADS.items()}
        flags = [_flag(path, each) for path, each in counts.items() if each.value]
        return replace(process, words=(process.words[0], *flags), variables=variables, inlet=None)
    if "mkl" in process.image:
        default = "2" if _PLAIN_IMAGE.search(process.image) else OPEN
        flags = [
            _flag(path, given(name, default)) for path, name in environment.MKL_THREADS.items()
        ]
        for name in (environment.OPEN_MP, *environment.MKL_THREADS.values()):
            variables.pop(name, None)
    port = implied(f"{serving.REST_PORT}=8501", process.place)
    words = (process.words[0], port, *flags, *process.arguments)
    return replace(process, words=words, variables=variables)


def _flag(path: str, variable: Binding) -> Traced:
    return implied(f"{serving.FLAGS[path]}=", variable.name.start) + variable.value


def lose(survey: Survey, texts: Iterable[Traced], detail: str, fix: str) -> None:
    """Note why the flags in some texts do not reach Serving."""
    for name in flags_in(texts):
        survey.causes[name.start] = Remark(name.start, detail, fix)


def excuse(survey: Survey, texts: Iterable[Traced]) -> None:
    """Note that the flags in some texts are not meant for this server."""
    for name in flags_in(texts):
        survey.causes.setdefault(name.start, None)


def flags_in(texts: Iterable[Traced]) -> list[Traced]:
    return [name for text in texts for name in text.findall(SESSION_FLAG)]


def assign_strays(survey: Survey, first: int, texts: Iterable[Traced]) -> None:
    """Give the servers from the `first` process on the flags in `texts` that none of them gets."""
    servers = {at: x for at, x in enumerate(survey.processes[first:], first) if x.is_server}
    seen = {name.start for each in servers.values() for name in flags_in(each.arguments)}
    seen |= {name.start for each in servers.values() for name, _ in each.strays}
    with_open = [at for at, each in servers.items() if any(map(may_be_any_flag, each.arguments))]
    for name in flags_in(each.masked(COMMENT) for each in texts) if servers else ():
        cause = survey.causes.get(name.start)
        is_excused = cause is None and name.start in survey.causes
        if is_excused or name.start in seen:
            continue
        survey.spend(len(servers))
        before = [at for at, each in servers.items() if each.place <= name.start]
        # A flag in a variable is there for every server that has an open argument.
        for at in with_open if with_open and not cause else before[-1:] or [min(servers)]:
            server = survey.processes[at]
            survey.processes[at] = replace(server, strays=(*server.strays, Stray(name, cause)))


def may_be_any_flag(word: Traced) -> bool:
    """Tell whether the name of an argument is open, and not only its value."""
    return OPEN in word.chars.partition("=")[0]

"""How a file is searched, by its name."""

from typing import Literal

from tfsession.code import languages
from tfsession.code.languages import Language

# "data" may be a config of any form, a manifest, or a script with no suffix. "other" has a suffix
# that tells nothing, and "unnamed" may be anything.
FileKind = Language | Literal["notebook", "script", "data", "other", "unnamed"]

_SUFFIXES: dict[FileKind | None, str] = {
    "notebook": "ipynb",
    "script": """sh bash zsh ksh bat cmd ps1 mk service slurm sbatch dockerfile containerfile
        env envrc""",
    "data": """pbtxt txtpb textproto textpb prototxt txt json yaml yml conf config cfg
        pb binpb bin proto hex b64 base64""",
    # Documents, logs and patches speak of settings, and set none.
    None: "md mdx markdown rst adoc rmd tex html htm svg csv tsv log out patch diff po map pyi pyc",
}
_BY_SUFFIX = {suffix: kind for kind, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
# These may go on with anything, as in `Dockerfile.gpu` or `.env.local`.
_SCRIPT_NAMES = ("dockerfile", "containerfile", "makefile", ".env.")
# As in `pod.yaml.j2` or `compose.yml.example`.
_COPIES = ("j2", "jinja", "jinja2", "tpl", "tmpl", "template", "in", "example", "sample", "dist")
_DOCUMENT_NAMES = ("readme", "changelog", "changes", "news", "history", "release")


def kind_of(file: str) -> FileKind | None:
    """Choose how to search a file. None is for a document."""
    name = file.rpartition("/")[2].lower()
    if language := languages.by_suffix(name):
        return language
    stem, dot, suffix = name.rpartition(".")
    if suffix in _COPIES and "." in stem:
        return kind_of(stem)
    if name.removesuffix(".txt") in _DOCUMENT_NAMES:
        return None
    if dot and suffix in _BY_SUFFIX:
        return _BY_SUFFIX[suffix]
    if name.startswith(_SCRIPT_NAMES):
        return "script"
    return "other" if stem or file.endswith(("BUILD", "WORKSPACE")) else "data"

"""The programs that load a config."""

from dataclasses import dataclass

from tfsession.findings import not_one_of


@dataclass(frozen=True, kw_only=True)
class Host:
    name: str
    title: str


HOSTS = {
    each.name: each
    for each in (
        Host(name="c", title="C"),
        Host(name="cpp", title="C++"),
        Host(name="cppflow", title="cppflow"),
        Host(name="go", title="Go"),
        Host(name="rust", title="Rust"),
        Host(name="java", title="Java"),
        Host(name="csharp", title="TensorFlow.NET"),
        Host(name="scala", title="TensorFlow Scala"),
        Host(name="spark-nlp", title="Spark NLP"),
        Host(name="ffmpeg", title="FFmpeg"),
        Host(name="python", title="Python"),
        Host(name="serving", title="TF Serving"),
        Host(name="serving-platform", title="TF Serving, with a platform file"),
    )
}


def find_host(name: str) -> Host:
    """Find a host by its name, in any letter case."""
    wanted = str(name).strip().lower()
    if wanted not in HOSTS:
        raise not_one_of("host", name, "a host", HOSTS)
    return HOSTS[wanted]

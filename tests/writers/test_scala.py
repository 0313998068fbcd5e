import pytest

from tests.support.random_configs import AWKWARD_STRINGS
from tests.support.tools import run, tool
from tests.writers.cases import Case, compose, write
from tfsession.dialects.scala import PARAMETERS
from tfsession.findings import RefusedError

STRINGS = (*AWKWARD_STRINGS, "\x1a", '\\u0022"')
# For each type: the values to set below its path, and how Scala prints the argument.
SAMPLES = {
    "Boolean": (["=true"], "Some(true)"),
    "Int": (["=-2147483648"], "Some(-2147483648)"),
    "Long": (["=9007199254740993"], "Some(9007199254740993)"),
    "Double": (["=1e-7"], "Some(1.0E-7)"),
    "Map[String, Int]": (["[GPU]=0", "[CPU]=2"], "Some(Map(CPU -> 2, GPU -> 0))"),
    "Seq[(Option[String], Option[Int])]": (
        ["[0].num_threads=3", "[1].global_name=p"],
        "List((None,Some(3)), (Some(p),None))",
    ),
    "Set[String]": (["=/job:a"], "Set(/job:a)"),
    "Seq[Int]": (["=2,0"], "Some(List(2, 0))"),
    "ClusterConfig": (
        [".job[0].name=ps", ".job[0].tasks[3]=a:1"],
        "Some(ClusterConfig(Map(ps -> JobConfig(WrappedArray((3,a:1))))))",
    ),
}


def sample(parameter):
    if parameter.objects:
        name, value = list(parameter.objects.items())[-1]
        return [f"={value}"], f"Some({name})"
    return SAMPLES[parameter.type]


def stand_in():
    """The library's case classes, without their behaviour."""
    types = ((each, "Product" if each.objects else each.type) for each in PARAMETERS)
    parameters = ", ".join(
        f"{each.name}: Option[{of}] = None" if each.optional else f"{each.name}: {of} = null"
        for each, of in types
    )
    objects = "; ".join(f"case object {name}" for each in PARAMETERS for name in each.objects)
    return f"""package org.platanios.tensorflow.api
        package config {{
          case class JobConfig(tasks: (Int, String)*)
          case class ClusterConfig(jobSpecs: Map[String, JobConfig])
        }}
        package core.client {{
          import config.ClusterConfig
          case class SessionConfig({parameters})
          object SessionConfig {{ {objects} }}
        }}"""


def test_scala_compiles_and_each_parameter_gets_its_value(tmp_path):
    every = compose(*(each.path + value for each in PARAMETERS for value in sample(each)[0]))
    strings = compose(*(f"device_filters={text}" for text in STRINGS))
    sources = [f"package c{n}\n{Case(c).snippet('scala')}" for n, c in enumerate([every, strings])]
    main = """object Main extends App {
        c0.TfConfig.config.productIterator.foreach(println)
        for (text <- c1.TfConfig.config.deviceFilters)
          println(text.getBytes("UTF-8").map("%02x".format(_)).mkString)
    }"""
    for n, source in enumerate([*sources, stand_in(), main]):
        (tmp_path / f"{n}.scala").write_text(source)
    run(tool("scalac"), "-d", tmp_path, *tmp_path.glob("*.scala"))
    lines = run(tool("scala"), "-cp", tmp_path, "Main").splitlines()
    assert lines[: len(PARAMETERS)] == [sample(each)[1] for each in PARAMETERS]
    assert sorted(lines[len(PARAMETERS) :]) == sorted(text.encode().hex() for text in STRINGS)


@pytest.mark.parametrize(
    ("values", "words"),
    [
        (["isolate_session_state=true"], "no parameter"),
        (["gpu_options.allocator_type=cuda_malloc_async"], "takes BFC"),
        (["gpu_options.visible_device_list=0, 1"], "only numbers"),
        (["gpu_options.per_process_gpu_memory_fraction=nan"], "finite"),
        (["device_filters=/cpu:0", "device_filters=/cpu:0"], "only once"),
        (["cluster_def.job[0].name=a", "cluster_def.job[1].name=a"], "distinct names"),
        (["graph_options={}"], "only defaults"),
    ],
)
def test_what_session_config_cannot_take_is_named_and_refused(values, words):
    config = compose(*values, "allow_soft_placement=true")
    with pytest.raises(RefusedError) as refusal:
        write(config, "scala")
    first = refusal.value.findings[0]
    assert values[0].startswith(first.path)
    assert words in first.detail
    assert b"(\n    allowSoftPlacement = Some(true)\n  )" in write(config, "scala", force=True).data


def test_a_stated_default_is_no_loss():
    assert write(compose("isolate_session_state=false"), "scala").findings == ()

"""The sites of whole files: what is certain, what is open, and what is wrong."""

import pytest

from tfsession import InputError
from tfsession.code import converting
from tfsession.code.languages import LANGUAGES
from tfsession.code.sites import all_sites
from tfsession.core import limits
from tfsession.core.config import source_of

INTRA, INTER = "intra_op_parallelism_threads", "inter_op_parallelism_threads"
GROWTH, SOFT = "gpu_options.allow_growth", "allow_soft_placement"
FRACTION = "gpu_options.per_process_gpu_memory_fraction"


def summary(site):
    """Give a site's line, its certain values with None for each open field, and its rules."""
    fields = converting.values(site.config) | {
        gap.path: None for gap in source_of(site.config).gaps
    }
    return site.line, fields, *dict.fromkeys(each.rule for each in site.config.findings)


def found(language, text):
    return [summary(each) for each in all_sites(text, LANGUAGES[language])]


def test_every_function_and_method_has_its_sites_called_or_not():
    text = """\
CORES = 4
class Model:
    SOFT = True
    def __init__(self, share=0.5):
        self.config = tf.ConfigProto(allow_soft_placement=self.SOFT)
        self.config.gpu_options.per_process_gpu_memory_fraction = share
    def start(self):
        options = tf.RunOptions(timeout_in_ms=CORES * 1000)
        tf.Session(config=self.config).run(op, options=options)
def outer():
    def inner():
        return tf.ConfigProto(intra_op_parallelism_threads=CORES)
    return inner
"""
    assert found("python", text) == [
        (5, {SOFT: "true", FRACTION: None}),
        (8, {"timeout_in_ms": "4000"}),
        (12, {INTRA: "4"}),
    ]


def test_values_and_gaps_have_their_lines():
    text = "c = tf.ConfigProto(\r\n  allow_soft_placement=True)\r\nc.placement_period = n()\r\n"
    (site,) = all_sites(text, LANGUAGES["python"])
    (gap,) = source_of(site.config).gaps
    assert (gap.path, gap.line, source_of(site.config).line_of(SOFT)) == ("placement_period", 3, 2)


def test_gap_is_on_the_line_that_sets_the_field_and_names_that_of_its_cause():
    (site,) = all_sites("n = f()\n\ng(tf.ConfigProto(placement_period=n))", LANGUAGES["python"])
    (gap,) = source_of(site.config).gaps
    assert gap.line == 3
    assert gap.reason.endswith("(line 1).")


CASES = {
    "a flag's default is open": (
        "python",
        "flags.DEFINE_integer('n', 5, '')\ns = f(tf.ConfigProto(placement_period=FLAGS.n))",
        [(2, {"placement_period": None})],
    ),
    "a rebound name is open": (
        "python",
        "n = 1\nn = 2\ns = f(tf.ConfigProto(placement_period=n))",
        [(3, {"placement_period": None})],
    ),
    "set in both branches": (
        "python",
        "c = tf.ConfigProto()\nif a:\n  c.allow_soft_placement = True\n  c.placement_period = 1\n"
        "else:\n  c.allow_soft_placement = True\ntf.Session(config=c)",
        [(1, {SOFT: None, "placement_period": None})],
    ),
    "used only in the branch": (
        "python",
        "c = tf.ConfigProto()\nif a:\n  c.allow_soft_placement = True\n  tf.Session(config=c)",
        [(1, {SOFT: "true"})],
    ),
    "one for each branch, and then changed": (
        "python",
        "if a:\n  c = tf.ConfigProto(placement_period=1)\nelse:\n  c = tf.ConfigProto()\n"
        "c.allow_soft_placement = True\ntf.Session(config=c)",
        [(2, {"placement_period": "1", SOFT: "true"}), (4, {SOFT: "true"})],
    ),
    "a part for each branch": (
        "python",
        "if a:\n  g = tf.GPUOptions(allow_growth=True, allocator_type='BFC')\n"
        "else:\n  g = tf.GPUOptions(allow_growth=True)\ns = f(tf.ConfigProto(gpu_options=g))",
        [(5, {"gpu_options": None})],
    ),
    "growth for a list that is given": (
        "python",
        "def f(cards):\n  for each in cards:\n"
        "    tf.config.experimental.set_memory_growth(each, True)",
        [(3, {GROWTH: "true"})],
    ),
    "two calls of one function": (
        "python",
        "def make():\n  return tf.ConfigProto(allow_soft_placement=True)\na, b = make(), make()\n"
        "b.placement_period = 1\ntf.Session(config=a)\ntf.Session(config=b)",
        [(2, {SOFT: "true"})],
    ),
    "a parameter that is a config": (
        "python",
        "def tune(config):\n  config.gpu_options.allow_growth = True",
        [(2, {GROWTH: "true"})],
    ),
    "tf.config in two functions": (
        "python",
        "def a():\n  tf.config.set_soft_device_placement(True)\n"
        "def b(n):\n  tf.config.threading.set_intra_op_parallelism_threads(n)",
        [(2, {SOFT: "true"}), (4, {INTRA: None})],
    ),
    "a misspelt field spoils no other": (
        "python",
        "s = f(tf.ConfigProto(allow_growth=True, allow_soft_placement=True))",
        [(1, {SOFT: "true"}, "broken-config")],
    ),
    "given to nothing": (
        "python",
        "c = tf.ConfigProto()\nc.gpu_options.allow_growth = True\nmodel.fit(x)",
        [(1, {GROWTH: "true"}, "config-reaches-no-session")],
    ),
    "given to nothing, and printed": (
        "python",
        "def f():\n  c = tf.ConfigProto(allow_soft_placement=True)\n  print(c)\n"
        "def g(c):\n  return c",
        [(2, {SOFT: "true"}, "config-reaches-no-session")],
    ),
    "options that are given to nothing": (
        "cpp",
        "void f() { SessionOptions o; o.config.set_allow_soft_placement(true); }",
        [(1, {SOFT: "true"}, "config-reaches-no-session")],
    ),
    "written out as text": (
        "python",
        "def f():\n  c = tf.ConfigProto(allow_soft_placement=True)\n  out.write(str(c))",
        [(2, {SOFT: "true"})],
    ),
    "the second of several results": (
        "go",
        "func f() (string, *tf.SessionOptions) {\n"
        '\to := &tf.SessionOptions{Config: []byte{0x38, 1}}\n\treturn "", o\n}',
        [(2, {SOFT: "true"})],
    ),
    "the result of a branch": (
        "scala",
        "def f(gpu: Boolean) =\n"
        "  if (gpu) ConfigProto.newBuilder().setAllowSoftPlacement(true).build() else null",
        [(2, {SOFT: "true"})],
    ),
    "a fallback after a return that may raise": (
        "python",
        "def f():\n  try:\n    return tf.Session()\n  except InternalError:\n"
        "    return tf.Session(config=tf.ConfigProto(allow_soft_placement=True))",
        [(5, {SOFT: "true"})],
    ),
    "inside an assertion": (
        "python",
        "assert s.run(x, options=tf.RunOptions(timeout_in_ms=9000))",
        [(1, {"timeout_in_ms": "9000"})],
    ),
    "a call inside assert": (
        "c",
        "void f() { uint8_t c[] = {0x10, 1}; assert(g(c)); TF_SetConfig(o, c, 2, s); }",
        [(1, {"": None})],
    ),
    "amid code that is not understood": (
        "csharp",
        "class A {\n"
        "  ConfigProto B { get; } = new ConfigProto { InterOpParallelismThreads = 1 };\n"
        "  ConfigProto C => new ConfigProto { InterOpParallelismThreads = 2 };\n"
        "  void F() { G(given ?? new ConfigProto { InterOpParallelismThreads = 3 }); }\n}",
        [(2, {INTER: "1"}), (3, {INTER: "2"}), (4, {INTER: "3"})],
    ),
    "two fields in one assignment": (
        "go",
        "func f() {\n\tc := &pb.ConfigProto{}\n"
        "\tc.IntraOpParallelismThreads, c.InterOpParallelismThreads = 1, 2\n\trun(c)\n}",
        [(2, {INTRA: "1", INTER: "2"})],
    ),
    "the head of a switch changes a variable": (
        "c",
        "void f() {\n  int n = 1;\n  switch (g(&n)) { default: break; }\n"
        "  uint8_t c[] = {0x38, n};\n  TF_SetConfig(o, c, 2, s);\n}",
        [(4, {SOFT: None})],
    ),
    "global bytes that a later function changes": (
        "c",
        "uint8_t c[] = {0x10, 1};\nvoid f() { TF_SetConfig(o, c, 2, s); }\n"
        "void g(int n) { c[1] = n; }",
        [(1, {INTRA: None}, "run-time-slot")],
    ),
    "bytes that are changed before the call": (
        "c",
        "void f(bool b) { uint8_t c[] = {0x10, 1, 0x38, 0};\n"
        "  c[1] = 2; c[3] = b; TF_SetConfig(o, c, 4, s); }",
        [(1, {INTRA: "2", SOFT: None})],
    ),
    "a module of settings": (
        "python",
        "C = tf.ConfigProto(placement_period=1)",
        [(1, {"placement_period": "1"})],
    ),
    "cores for CPU devices": (
        "python",
        "s = f(tf.ConfigProto(device_count={'CPU': os.cpu_count()}))",
        [(1, {"device_count[CPU]": None}, "cpu-devices-for-cores")],
    ),
    "a session in another process": (
        "python",
        "tf.Session()\ndef task():\n  tf.Session(config=tf.ConfigProto(" + INTRA + "=1))",
        [(3, {INTRA: "1"})],
    ),
    "an error check before the settings": (
        "cpp",
        "Status Model::Load() {\n  tensorflow::SessionOptions o;\n  if (!ok) return Error();\n"
        "  o.config.set_allow_soft_placement(true);\n#ifdef CUDA\n"
        "  o.config.mutable_gpu_options()->set_allow_growth(true);\n#endif\n"
        "  return NewSession(o, &session_);\n}",
        [(2, {SOFT: "true", GROWTH: None})],
    ),
    "a number that a call may take by reference": (
        "cpp",
        "void f() {\n  int n = 1;\n  ReadThreads(n);\n  tensorflow::SessionOptions o;\n"
        "  o.config.set_intra_op_parallelism_threads(n);\n  NewSession(o);\n}",
        [(4, {INTRA: None})],
    ),
    "options of a run that another function may change": (
        "python",
        "o = tf.RunOptions(timeout_in_ms=5)\ndebug_utils.watch(o)\nsess.run(x, options=o)",
        [(1, {"": None})],
    ),
    "a setter in a macro's argument": (
        "cpp",
        "void f() {\n  tensorflow::SessionOptions o;\n"
        "  IF_GPU(o.config.set_allow_soft_placement(true));\n  TF_CHECK_OK(NewSession(o, &s));\n}",
        [(2, {SOFT: None})],
    ),
    "a function of another module with a name like TensorFlow's": (
        "python",
        f"c = tf.ConfigProto({INTRA}=2)\nutils.load(c)\ntf.Session(config=c)",
        [(1, {"": None})],
    ),
    "a class that gets the config before the session": (
        "python",
        f"c = tf.ConfigProto({INTRA}=2)\nTuner(config=c)\ntf.Session(config=c)",
        [(1, {"": None})],
    ),
    "a chain on a member": (
        "rust",
        "impl B {\n  fn a(mut self, on: bool) -> Self {\n"
        "    let t = if on { Toggle::ON } else { Toggle::OFF };\n    self.proto\n"
        "      .mut_graph_options()\n      .mut_rewrite_options()\n      .set_remapping(t);\n"
        "    self\n  }\n}",
        [(4, {"graph_options.rewrite_options.remapping": None})],
    ),
    "a header with a guard": (
        "cpp",
        '#ifndef M_H\n#define M_H\n#ifdef __cplusplus\nextern "C" {\n#endif\nconst int N = 2;\n'
        "void f() { uint8_t c[] = {0x10, N}; TF_SetConfig(o, c, 2, s); }\n"
        "#ifdef __cplusplus\n}\n#endif\n#endif",
        [(7, {INTRA: "2"})],
    ),
    "a conditional call replaces a config": (
        "c",
        "void f(int n) {\n  uint8_t a[] = {0x38, 1};\n  TF_SetConfig(o, a, 2, s);\n"
        "  if (n > 0) {\n    uint8_t b[] = {0x10, n, 0x28, 2};\n"
        "    TF_SetConfig(o, b, 4, s);\n  }\n}",
        [(2, {SOFT: "true"}, "replaced-config"), (5, {INTRA: None, INTER: "2"}, "run-time-slot")],
    ),
    "a slot whose limit the code knows": (
        "c",
        "void f(int n) { uint8_t c[] = {0x10, n | 0x80, n >> 7}; TF_SetConfig(o, c, 3, s); }",
        [(1, {INTRA: None})],
    ),
    "a lambda sets one field": (
        "java",
        "ConfigProto f() {\n  var b = ConfigProto.newBuilder().setAllowSoftPlacement(true);\n"
        "  threads.ifPresent(n -> b.setIntraOpParallelismThreads(n));\n  return b.build();\n}",
        [(2, {SOFT: "true", INTRA: None})],
    ),
    "a constant of another class": (
        "csharp",
        "class A { public const int N = 3; }\n"
        "class B { ConfigProto F() => new ConfigProto { InterOpParallelismThreads = A.N }; }",
        [(2, {INTER: "3"})],
    ),
    "Go's precedence": (
        "go",
        "func f() *tf.SessionOptions {\n"
        "\treturn &tf.SessionOptions{Config: []byte{16, 1<<2 + 1}}\n}",
        [(2, {INTRA: "5"})],
    ),
    "a member that a constructor sets": (
        "cpp",
        "class A {\n  int n_ = 4; static const int k_ = 2;\n  A(int n) : g_(), n_(n) {}\n"
        "  void f() { uint8_t c[] = {0x38, n_, 0x28, k_}; TF_SetConfig(o, c, 4, s); }\n};",
        [(4, {SOFT: None, INTER: "2"})],
    ),
    "a member that an initializer sets": (
        "csharp",
        "class P { void Main() { new A { N = 8 }.F(); } }\nclass A { public int N = 3;\n"
        "  ConfigProto F() => new ConfigProto { InterOpParallelismThreads = N }; }",
        [(3, {INTER: None})],
    ),
    "a global whose address a later function takes": (
        "go",
        "var n int32 = 4\nfunc f() { g(&pb.ConfigProto{IntraOpParallelismThreads: n}) }\n"
        'func init() { flag.Int32Var(&n, "n", 4, "") }',
        [(2, {INTRA: None})],
    ),
    "an attribute that a subclass sets anew": (
        "python",
        "class A:\n  N = 1\n  K = 2\n  def f(self):\n"
        f"    return tf.ConfigProto({INTRA}=self.N, {INTER}=self.K)\n"
        "class B(A):\n  N: int = 8\nclass Other:\n  J = 3",
        [(5, {INTRA: None, INTER: "2"})],
    ),
    "a dict that a later function changes": (
        "python",
        "A, B = {'n': 1}, {'n': 2}\n\n"
        f"def f():\n  return tf.ConfigProto({INTRA}=A['n'], {INTER}=B['n'])\n"
        "def g(n):\n  A['n'] = n",
        [(4, {INTRA: None, INTER: None})],
    ),
    "a list that a later method changes": (
        "python",
        "class A:\n  def __init__(self):\n    self.jobs = [0]\n"
        f"  def f(self):\n    return tf.ConfigProto({INTER}=len(self.jobs))\n"
        "  def add(self, job):\n    self.jobs.append(job)",
        [(5, {INTER: None})],
    ),
    "a branch for a machine with GPUs": (
        "python",
        "gpus = tf.config.list_physical_devices('GPU')\nc = tf.ConfigProto()\n"
        f"if gpus:\n  c.{INTRA} = 2\nelse:\n  c.{INTRA} = -1\ntf.Session(config=c)",
        [(2, {INTRA: None})],
    ),
    "a star import after the constant": (
        "python",
        f"N = 4\nfrom local import *\nK = 2\nc = tf.ConfigProto({INTRA}=N, {INTER}=K)",
        [(4, {INTRA: None, INTER: "2"})],
    ),
    "an import that may replace the constant": (
        "python",
        f"N = 4\ntry: from local import N\nexcept ImportError: pass\nc = tf.ConfigProto({INTRA}=N)",
        [(4, {INTRA: None})],
    ),
    "a field of a dataclass": (
        "python",
        f"@dataclass\nclass A:\n  n: int = 4\n  def f(self):\n"
        f"    return tf.ConfigProto({INTRA}=self.n)",
        [(5, {INTRA: None})],
    ),
    "a macro that changes its argument": (
        "c",
        "#define SET(a) a[1]=8\n"
        "void f() { uint8_t c[] = {0x10, 4}; SET(c); TF_SetConfig(o, c, 2, s); }",
        [(2, {"": None})],
    ),
    "an earlier session, whatever the count": (
        "python",
        f"c = tf.ConfigProto({INTRA}=args.n)\ntf.Session()\ntf.Session(config=c)",
        [(1, {INTRA: None}, "earlier-session")],
    ),
    "an earlier session in Java": (
        "java",
        "void f(int n) {\n  Session a = new Session(g);\n  Session b = new Session(g,\n"
        "    ConfigProto.newBuilder().setIntraOpParallelismThreads(n).build().toByteArray());\n}",
        [(4, {INTRA: None}, "earlier-session")],
    ),
    "an earlier session in C": (
        "c",
        "void f(int n) {\n  TF_SessionOptions *a = TF_NewSessionOptions();\n"
        "  TF_NewSession(g, a, s);\n  uint8_t c[] = {0x10, n & 0x7f};\n"
        "  TF_SetConfig(b, c, 2, s);\n  TF_NewSession(g, b, s);\n}",
        [(4, {INTRA: None}, "earlier-session")],
    ),
    "the same open config for two sessions": (
        "python",
        f"c = tf.ConfigProto({INTRA}=args.n)\ntf.Session(config=c)\ntf.Session(config=c)",
        [(1, {INTRA: None})],
    ),
    "tf.config after an op": (
        "python",
        f"import tensorflow as tf\ntf.constant(1)\ntf.config.threading.set_{INTRA}(n)",
        [(3, {INTRA: None}, "after-start")],
    ),
    "tf.config after an op that may not run": (
        "python",
        f"if a:\n  tf.constant(1)\ntf.config.threading.set_{INTRA}(2)",
        [(3, {INTRA: "2"})],
    ),
    "tf.config after an op of a graph": (
        "python",
        f"tf.compat.v1.disable_eager_execution()\ntf.constant(1)\ntf.config.threading.set_{INTRA}(2)",
        [(3, {INTRA: "2"})],
    ),
    "another library's config": (
        "python",
        "import intel_extension_for_tensorflow as itex\ng = itex.GraphOptions(layout_opt=1)\n"
        "g.auto_mixed_precision = itex.ON\nitex.set_config(itex.ConfigProto(graph_options=g))",
        [],
    ),
    "TensorFlow through another module": (
        "python",
        "from deepmd.env import tf\nc = tf.ConfigProto(allow_soft_placement=True)",
        [(2, {SOFT: "true"})],
    ),
    "a setter in code that is not understood": (
        "cpp",
        f"void f() {{ WITH o.config.set_{INTRA}(2) END }}",
        [(1, {"": None})],
    ),
    "a message that is parsed from bytes": (
        "cpp",
        "auto f() { uint8_t b[] = {56, 1}; ConfigProto c; c.ParseFromArray(b, 2); return c; }",
        [(1, {SOFT: "true"})],
    ),
    "a binding": ("c", "void set(void *b, int n) { TF_SetConfig(o, b, n, s); }", []),
    "a declaration": ("cpp", "struct A { RunOptions run; SessionOptions options; };", []),
    "another library's class": ("cpp", "void f() { Ort::RunOptions o; o.priority = 1; }", []),
    "generated code": (
        "java",
        "// Generated by the protocol buffer compiler.\nvar c = new ConfigProto();",
        [],
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_file_gives_its_sites(name):
    language, text, expected = CASES[name]
    assert found(language, text) == expected


MAKERS = {
    "rust": ("let n = 2;", f"run(ConfigProto {{ {INTRA}: n, ..Default::default() }});"),
    "cpp": ("const int n = 2;", f"ConfigProto c; c.set_{INTRA}(n); run(c);"),
    "go": ("const n = 2\n", "run(&pb.ConfigProto{IntraOpParallelismThreads: n})"),
    "scala": ("val n = 2\n", "run(ConfigProto.newBuilder().setIntraOpParallelismThreads(n))"),
}


@pytest.mark.parametrize(
    ("language", "hiding"),
    [
        ("rust", "if let Some(n) = given { USE }"),
        ("rust", "let (n, k) = sizes(); USE"),
        ("rust", "given.map(|n| { USE });"),
        ("cpp", "void f() { const auto& [n, k] = Sizes(); USE }"),
        ("cpp", "auto f = [&](int n) { USE };"),
        ("go", "each(func(n int32) { USE })"),
        ("scala", "def f() = { val (n, k) = sizes(); USE }"),
    ],
)
def test_name_in_a_pattern_or_a_lambda_hides_a_constant(language, hiding):
    constant, use = MAKERS[language]
    ((_, fields),) = found(language, constant + hiding.replace("USE", use))
    assert fields == {INTRA: None}


def test_finding_of_a_file_has_the_line_to_mend():
    text = "c = tf.ConfigProto()\ntf.Session(config=c)\n\nc.allow_soft_placement = True"
    (site,) = all_sites(text, LANGUAGES["python"])
    assert [(each.rule, each.line) for each in site.config.findings] == [("set-after-use", 4)]


def test_part_that_no_config_holds_is_not_said_to_go_to_the_session():
    text = "r = tf.RewriterConfig(layout_optimizer=1)\ntf.Session()"
    (site,) = all_sites(text, LANGUAGES["python"])
    assert "into a ConfigProto" in site.config.findings[0].fix


@pytest.mark.parametrize(
    ("language", "text", "host"),
    [
        ("python", "import tensorflow as tf\ns = tf.compat.v1.Session()", "python"),
        ("go", "// tensorflow\nfunc f() { m, err := tf.LoadSavedModel(dir, tags, nil) }", "go"),
        ("java", "import org.tensorflow.*;\nvar s = new Session(graph);", "java"),
    ],
)
def test_session_without_a_config_is_a_site_on_request(language, text, host):
    assert all_sites(text, LANGUAGES[language]) == []
    (site,) = all_sites(text, LANGUAGES[language], bare_sessions=True)
    assert (site.line, bytes(site.config), source_of(site.config).situation.host) == (2, b"", host)


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("python", "os.environ['KEY'] = 'x'\nos.environ['TF_XLA_FLAGS'] = '--a'"),
        ("python", "import os\nos.environ.update(KEY='x', TF_XLA_FLAGS='--a')"),
        ("c", 'void f() {\n  setenv("TF_XLA_FLAGS", "--a", 1);\n}'),
        ("go", 'func f() {\n\tos.Setenv("TF_XLA_FLAGS", "--a")\n}'),
    ],
)
def test_variables_are_a_site_where_there_is_no_config(language, text):
    (site,) = all_sites(text, LANGUAGES[language])
    assert (site.line, source_of(site.config).situation.env) == (2, {"TF_XLA_FLAGS": "--a"})


@pytest.mark.parametrize(
    "value", ['get("n", token="s3cr3t")', "d['s3cr3t']", "f(s3cr3t)", "1 if k == 's3cr3t' else 2"]
)
def test_reason_of_a_gap_quotes_no_string_and_no_argument(value):
    (site,) = all_sites(f"c = tf.ConfigProto({INTRA}={value})", LANGUAGES["python"])
    (gap,) = source_of(site.config).gaps
    assert "s3cr3t" not in gap.reason


def test_span_of_each_value_is_the_code_that_gives_it():
    for language, text, code in (
        ("python", f"c = tf.ConfigProto()  # é\nc.{INTRA} = 2 * 2", "2 * 2"),
        ("c", "uint8_t c[] = {0x38, 1, 0x10, 4};\nTF_SetConfig(o, c, 4, s);", "0x10, 4"),
    ):
        (site,) = all_sites(text, LANGUAGES[language])
        span = source_of(site.config).spans[INTRA]
        assert text[span.start : span.end] == code


def test_file_past_the_limit_is_refused():
    with pytest.raises(InputError, match="tokens"):
        all_sites("o.set_a(1); " * 100, LANGUAGES["c"], within=limits.Limits(tokens=50))


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("python", f"c = tf.ConfigProto()\nif a:\nc.{INTRA} = 1\ntf.Session(config=c)"),
        ("cpp", f"SessionOptions o;\n}} else {{\no.config.set_{INTRA}(2);\n}}\nNewSession(o);"),
        (
            "csharp",
            "var c = new ConfigProto();\n"
            "#if DEBUG\nc.IntraOpParallelismThreads = 2;\n#endif\nF(c);",
        ),
        (
            "go",
            "func f() {\nn := 2\nfor _, n = range x {}\n"
            "run(&pb.ConfigProto{IntraOpParallelismThreads: n})\n}",
        ),
        (
            "kotlin",
            "val n = 2\n"
            "xs.forEach { n -> run(ConfigProto.newBuilder().setIntraOpParallelismThreads(n)) }",
        ),
        ("rust", "fn f() { let mut n = 2; n.add_assign(1); o.set_config(&[0x10, n]); }"),
    ],
)
def test_condition_or_binding_that_a_grammar_spells_oddly_leaves_the_value_open(language, text):
    ((_, fields, *_),) = found(language, text)
    # Where the grammar stumbles, the whole config is open.
    assert fields in ({INTRA: None}, {"": None})

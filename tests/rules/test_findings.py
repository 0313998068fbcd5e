import pytest

import tfsession
from tests.rules.replaying import VERDICTS
from tests.rules.test_verdicts import checked
from tests.rules.topics import rules_of
from tests.support.random_configs import random_data
from tfsession import rules
from tfsession.core import limits
from tfsession.core.config import edits, type_of
from tfsession.core.findings import SEVERITIES
from tfsession.core.message_table import BY_FULL_NAME, MESSAGES
from tfsession.core.schema.releases import NEWEST, RELEASES
from tfsession.core.schema.types import type_in
from tfsession.core.situation import CONTEXTS, Situation
from tfsession.graphs import flaws, wording
from tfsession.rules import (
    batching,
    containers,
    host_losses,
    model_loading,
    model_tensors,
    tf_variables,
)

CPU = "/job:worker/replica:0/task:0/device:CPU:0"
LOCAL = "/job:localhost/replica:0/task:0"
FRACTION = "gpu_options.per_process_gpu_memory_fraction"
VIRTUAL = "gpu_options.experimental.virtual_devices"
ASYNC = "gpu_options.experimental.use_cuda_malloc_async"
RESERVED = "gpu_options.experimental.gpu_system_memory_size_in_mb"
LOWERING = "experimental.disable_functional_ops_lowering"
OPTIMIZER, REWRITER = "graph_options.optimizer_options", "graph_options.rewrite_options"
NODE = f"graph_def.node[0].name=n graph_def.node[0].device={CPU} graph_def.node[0].op="
CALL = "feed=a:0 fetch=y:0"

# PATH=VALUE pairs, and every finding that they get.
EXAMPLES = {
    "ConfigProto": {
        f"{FRACTION}=50": [f"warning odd-gpu-fraction {FRACTION}"],
        f"{FRACTION}=NaN": [f"warning odd-gpu-fraction {FRACTION}"],
        f"{FRACTION}=-0.5": [f"warning odd-gpu-fraction {FRACTION}"],
        f"{FRACTION}=1e-300": [f"warning odd-gpu-fraction {FRACTION}"],
        f"{FRACTION}=2 gpu_options.experimental.use_unified_memory=true": [],
        f"{FRACTION}=1 gpu_options.allow_growth=true gpu_options.visible_device_list=1,0": [],
        f"{FRACTION}=0.5 gpu_options.experimental.gpu_system_memory_size_in_mb=512": [
            f"warning gpu-option-ignored {FRACTION}"
        ],
        "gpu_options.visible_device_list=GPU:0,GPU:0": [
            "error bad-gpu-list gpu_options.visible_device_list"
        ],
        f"{VIRTUAL}[0].memory_limit_mb=4 gpu_options.visible_device_list=0": [
            f"warning odd-virtual-gpu {VIRTUAL}[0].memory_limit_mb[0]"
        ],
        f"{VIRTUAL}[0].memory_limit_mb=512 gpu_options.visible_device_list=0,1": [
            f"error virtual-gpu-count {VIRTUAL}"
        ],
        f"{VIRTUAL}[0].memory_limit_mb=512 device_count[GPU]=0": [
            "error virtual-gpu-count device_count[GPU]"
        ],
        f"{VIRTUAL}[0].memory_limit_mb=512": [f"note virtual-gpu-count {VIRTUAL}"],
        "pluggable_device_options.visible_device_list=A:0,B:0": [],
        "intra_op_parallelism_threads=5120": [
            "warning too-many-threads intra_op_parallelism_threads"
        ],
        "intra_op_parallelism_threads=-1": ["error negative-threads intra_op_parallelism_threads"],
        "session_inter_op_thread_pool[0].num_threads=2 "
        "session_inter_op_thread_pool[1].num_threads=2000": [
            "warning too-many-threads session_inter_op_thread_pool[1].num_threads"
        ],
        "intra_op_parallelism_threads=64 inter_op_parallelism_threads=2 allow_soft_placement=true "
        "log_device_placement=true device_count[GPU]=0 device_count[CPU]=1": [],
        "inter_op_parallelism_threads=-1": [],
        "device_count[CPU]=6": ["note cpu-count-is-not-cores device_count[CPU]"],
        f"{ASYNC}=true": [],
        f"{ASYNC}=true {FRACTION}=0.5 gpu_options.allow_growth=true "
        "gpu_options.experimental.use_unified_memory=true": [
            f"warning gpu-option-ignored {FRACTION}",
            "warning gpu-option-ignored gpu_options.allow_growth",
            "warning gpu-option-ignored gpu_options.experimental.use_unified_memory",
        ],
        f"{ASYNC}=true {VIRTUAL}[0].memory_limit_mb=512 gpu_options.visible_device_list=0": [
            f"warning gpu-option-ignored {VIRTUAL}[0].memory_limit_mb"
        ],
        f"{RESERVED}=512 {VIRTUAL}[0].memory_limit_mb=512 gpu_options.visible_device_list=0": [
            f"warning gpu-option-ignored {RESERVED}"
        ],
        "device_count[GPU]=1 gpu_options.visible_device_list=2,3": [
            "warning gpu-option-ignored gpu_options.visible_device_list"
        ],
        "device_count[GPU]=2 gpu_options.visible_device_list=2,3": [],
        "gpu_options.deferred_deletion_bytes=1024": [
            "warning deprecated-field gpu_options.deferred_deletion_bytes"
        ],
        "graph_options.timeline_step=5": ["warning deprecated-field graph_options.timeline_step"],
        f"{LOWERING}=true": [f"warning needs-other-field {LOWERING}"],
        f"{LOWERING}=true {REWRITER}.disable_meta_optimizer=true": [],
        # This enum is in a map, which is in a list.
        f"{REWRITER}.custom_optimizers[0].name=TensorRTOptimizer "
        f"{REWRITER}.custom_optimizers[0].parameter_map[a].type=99": [
            f"warning odd-value {REWRITER}.custom_optimizers[0].parameter_map[a].type"
        ],
        "device_count[cpu]=4": ["warning unknown-device-type device_count[cpu]"],
        'device_count["a]b"]=4': ['warning unknown-device-type device_count["a]b"]'],
        "use_per_session_threads=true": ["note deprecated-field use_per_session_threads"],
        "use_per_session_threads=false isolate_session_state=false placement_period=0": [],
        "operation_timeout_in_ms=60000": [],
        f"{OPTIMIZER}.global_jit_level=ON_1": [f"note xla-not-on-cpu {OPTIMIZER}.global_jit_level"],
        f"{OPTIMIZER}.global_jit_level=ON_1 device_count[GPU]=0": [
            f"warning xla-not-on-cpu {OPTIMIZER}.global_jit_level"
        ],
        f"{OPTIMIZER}.global_jit_level=OFF {REWRITER}.constant_folding=OFF": [],
        f"{OPTIMIZER}.opt_level=L0": [f"note grappler-still-on {OPTIMIZER}.opt_level"],
        f"{REWRITER}.meta_optimizer_iterations=ONE {REWRITER}.auto_mixed_precision=ON": [],
        f"{REWRITER}.optimizers=arithmetic {REWRITER}.arithmetic_optimization=AGGRESSIVE": [],
        f"{REWRITER}.custom_optimizers[0].name=TensorRTOptimizer": [],
        f"{REWRITER}.optimizers=layout {REWRITER}.optimizers=constant_folding": [
            f"warning unknown-optimizer {REWRITER}.optimizers[1]"
        ],
    },
    "RunOptions": {
        "timeout_in_ms=1": ["warning short-timeout timeout_in_ms"],
        "timeout_in_ms=50 trace_level=FULL_TRACE output_partition_graphs=true": [],
        "inter_op_thread_pool=-1": [],
        "experimental.use_run_handler_pool=true "
        "experimental.run_handler_pool_options.priority=1": [],
    },
    "CallableOptions": {
        f"{CALL} target=init/all feed_devices[a:0]={LOCAL}/device:GPU:0": [],
        f"{CALL} fetch_devices[y:0]={LOCAL}/device:GPU:0": [
            "error fetch-devices-need-skip-sync fetch_skip_sync"
        ],
        f"{CALL} run_options.timeout_in_ms=1": ["warning short-timeout run_options.timeout_in_ms"],
        f"{CALL} feed=a": ["warning tensor-used-twice feed[1]"],
    },
    "RegisterGraphRequest": {
        f"{NODE}NoOp session_handle=s": [],
        f"{NODE}NoOp config_proto.device_count[CPU]=0": [
            "warning no-cpu-device config_proto.device_count[CPU]"
        ],
    },
    "OptimizationParams": {
        "algorithm=HILL_CLIMB cpu_budget=8 ram_budget=1073741824 model_input_time=0.5": [],
        "cpu_budget=-1 ram_budget=512 model_input_time=NaN": [
            f"warning odd-autotune-budget {path}"
            for path in ("cpu_budget", "ram_budget", "model_input_time")
        ],
    },
}
CASES = [(message, *pair) for message, examples in EXAMPLES.items() for pair in examples.items()]


def findings(values, message="ConfigProto", tf=None, **options):
    config = tfsession.compose(values=values.split(), message=message, tf=tf, force=True)
    return tfsession.check(config, **options)


@pytest.mark.parametrize(("message", "values", "expected"), CASES, ids=[c[1] for c in CASES])
def test_slips_are_found_at_their_field_and_sensible_configs_get_nothing(message, values, expected):
    assert [f"{f.severity} {f.rule} {f.path}" for f in findings(values, message)] == expected


@pytest.mark.parametrize(
    ("values", "words"),
    [
        (f"{FRACTION}=50", "write 0.5"),
        ("device_count[gpu]=0", "as GPU"),
        (f"{REWRITER}.optimizers=constant_folding", "Did you mean constfold?"),
        (f"{OPTIMIZER}.global_jit_level=ON_1", "cpu_global_jit"),
    ],
)
def test_the_fix_says_what_was_probably_meant(values, words):
    assert words in findings(values)[0].fix


def test_xla_on_the_cpu_needs_the_environment_in_old_releases():
    assert "TF_XLA_FLAGS" in findings(f"{OPTIMIZER}.global_jit_level=ON_1", tf="2.6")[0].fix


@pytest.mark.parametrize(("release", "severity"), [("2.18", "error"), ("2.19", "note")])
@pytest.mark.parametrize("listed", ["-1", "GPU:0", "-1,0"])
def test_typed_and_negative_gpu_numbers_are_accepted_from_2_19(listed, release, severity):
    (finding,) = findings(f"gpu_options.visible_device_list={listed}", tf=release)
    assert finding.severity == severity


def test_a_finding_says_when_it_assumes_the_default_session():
    (assumed,) = findings("inter_op_thread_pool=1", "RunOptions")
    (known,) = findings("inter_op_thread_pool=1", "RunOptions", session=tfsession.compose())
    assert "default session" in assumed.fix
    assert "default session" not in known.fix


def test_a_session_that_cannot_start_is_reported_beside_the_run():
    session = tfsession.read("intra_op_parallelism_threads: -1", tf="2.15")
    (finding,) = findings("timeout_in_ms=5000", "RunOptions", "2.15", session=session)
    assert (finding.rule, finding.path) == ("negative-threads", "session")
    assert "intra_op_parallelism_threads" in finding.detail


@pytest.mark.parametrize(
    ("host", "severity"), [(None, "warning"), ("python", "warning"), ("c", "error")]
)
def test_an_unsized_pool_clashes_with_a_sized_one_where_the_loader_may_be_used(host, severity):
    pool = "session_inter_op_thread_pool"
    values = f"{pool}[0].global_name=p {pool}[1].global_name=p {pool}[1].num_threads=2"
    (finding,) = findings(values, host=host)
    assert (finding.rule, finding.severity) == ("pool-name-clash", severity)
    assert "Use 2 for both" in finding.fix


def test_a_rule_gives_a_bounded_number_of_findings_and_keeps_its_errors():
    harmless = [f"a:{'0' * zeros}" for zeros in range(1, 200)]
    data = {"feed": [*harmless, "a:0"], "fetch": ["y"]}
    found = tfsession.check(tfsession.compose(data, message="CallableOptions", force=True))
    assert len(found) == limits.PROBLEMS
    assert (found[0].severity, found[0].path) == ("error", "feed[199]")


def test_a_long_chain_of_nodes_is_checked_without_recursion():
    nodes = [
        {"name": f"n{i}", "op": "NoOp", "device": CPU, "input": [f"^n{i + 1}"]} for i in range(1500)
    ]
    for last, expected in (([], []), (["^n0"], ["graph_def.node[0].input"])):
        nodes[-1]["input"] = last
        data = {"graph_def": {"node": nodes}}
        config = tfsession.compose(data, message="RegisterGraphRequest", force=True)
        assert [each.path for each in tfsession.check(config)] == expected


@pytest.mark.slow
def test_every_rule_has_a_case_and_its_worst_severity_is_the_listed_one():
    found = [each for message, values, _ in CASES for each in findings(values, message)]
    found += [each for case in VERDICTS for *_, some in checked(case) for each in some]
    worst = {}
    for finding in sorted(found, key=lambda each: SEVERITIES.index(each.severity)):
        worst.setdefault(finding.rule, finding.severity)
    # The rules that need a situation or a whole graph have this test in their own modules.
    topics = (
        batching,
        containers,
        tf_variables,
        host_losses,
        model_tensors,
        model_loading,
        flaws,
        wording,
    )
    left_out = {"collective-key-missing", "bad-node-op", *(rule.id for rule in rules_of(*topics))}
    listed = {rule.id: rule.severity for rule in rules.RULES}
    assert len(listed) == len(rules.RULES)
    worst.pop("empty-input", None)
    for name in left_out:
        listed.pop(name)
        worst.pop(name, None)
    assert worst == listed


def test_a_change_of_values_removes_its_finding_and_brings_no_error():
    applied = set()
    for message, values, _ in CASES:
        config = tfsession.compose(values=values.split(), message=message, force=True)
        before = tfsession.check(config)
        for finding in (each for each in before if each.change and each.change.values):
            changes = [edits.Edit(*each) for each in finding.change.values.items()]
            after = tfsession.check(edits.apply(config, changes))
            assert finding not in after
            assert [each for each in after if each.severity == "error" and each not in before] == []
            applied.add(finding.rule)
    assert len(applied) > 5


@pytest.mark.parametrize(
    ("key", "count", "is_safe"), [("gpu", 0, True), ("/GPU:0", 1, False), ("cpu", 0, None)]
)
def test_a_device_type_is_respelled_unasked_only_where_that_cannot_be_wrong(key, count, is_safe):
    (finding,) = tfsession.check(tfsession.compose({"device_count": {key: count}}))
    assert (finding.change and finding.change.is_safe) == is_safe


@pytest.mark.parametrize(
    ("host", "severity"), [(None, "error"), ("python", "error"), ("c", "warning")]
)
def test_only_python_refuses_a_negative_thread_count_in_the_newest_release(host, severity):
    config = tfsession.read("intra_op_parallelism_threads: -1", tf="2.22")
    assert [each.severity for each in tfsession.check(config, host=host)] == [severity]


def test_every_check_is_keyed_by_a_real_message_field_or_part_of_the_situation():
    types = {each for name in BY_FULL_NAME for each in type_in(name, NEWEST).reachable}
    keys = {each.name for each in types} | {f"{t.name}.{name}" for t in types for name in t.fields}
    keys |= {f"{name} with {part}" for name in MESSAGES for part in vars(Situation())}
    assert set(rules.CHECKS) <= keys


@pytest.mark.slow
@pytest.mark.parametrize("release", RELEASES)
def test_any_config_can_be_checked_and_its_findings_name_real_fields(release):
    def some(message, seed):
        data = random_data(seed, message, release, True)
        return tfsession.compose(data, message=message, tf=release, force=True)

    count = 0
    for seed in range(12):
        session = some("ConfigProto", seed + 100)
        for message in (
            name for name, each in MESSAGES.items() if type_in(each.full_name, release)
        ):
            config = some(message, seed)
            for context in CONTEXTS:
                situation = Situation(context=context)
                for finding in rules.check(config, situation, session if seed % 2 else None):
                    assert finding.path == "session" or edits.resolve(type_of(config), finding.path)
                    count += 1
    assert count

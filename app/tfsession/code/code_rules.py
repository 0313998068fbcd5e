"""The findings that only code can give."""

from tfsession.core.findings import Rule

RULES = (
    COMMENT_DISAGREES := Rule(
        "comment-disagrees", "warning", "input", "A comment claims what the bytes do not hold."
    ),
    LENGTH_ARGUMENT := Rule(
        "length-argument", "warning", "input", "The length in the call is not that of the bytes."
    ),
    LONG_ESCAPE := Rule(
        "long-escape",
        "warning",
        "input",
        "A hex escape in a C string swallows the digits after it.",
    ),
    REPLACED_CONFIG := Rule(
        "replaced-config", "warning", "input", "A second config replaces the first."
    ),
    SET_AFTER_USE := Rule(
        "set-after-use", "warning", "input", "A field is set after the config was handed over."
    ),
    UNFOLLOWED_CODE := Rule(
        "unfollowed-code",
        "warning",
        "input",
        "Code that is not in the input may change the config.",
    ),
    ASSUMED_VALUE := Rule(
        "assumed-value", "warning", "input", "A value is a flag's default, or is for one GPU."
    ),
    BROKEN_CONFIG := Rule(
        "broken-config",
        "error",
        "input",
        "In a scan: the code fails where it makes the config, or TensorFlow refuses its bytes.",
    ),
    NO_SESSION := Rule(
        "config-reaches-no-session",
        "warning",
        "input",
        "The code makes a config, and gives it to no session.",
    ),
    EARLIER_SESSION := Rule(
        "earlier-session",
        "warning",
        "observed",
        "An earlier session has already fixed the process's thread pools.",
    ),
    RUN_TIME_SLOT := Rule(
        "run-time-slot",
        "warning",
        "input",
        "A number that is known only at run time goes into one byte, which holds at most 127.",
    ),
    POOL_SET_TWICE := Rule(
        "pool-set-twice",
        "warning",
        "input",
        "The code sets one of the two thread counts twice, and the other never.",
    ),
    CPUS_FOR_CORES := Rule(
        "cpu-devices-for-cores",
        "warning",
        "observed",
        "The code sets device_count[CPU] to a count of cores or threads, and it limits neither.",
    ),
    GROWTH_ON_SOME := Rule(
        "growth-on-some-gpus",
        "warning",
        "observed",
        "Memory growth is set for some of the visible GPUs, and must be the same for all.",
    ),
    AFTER_START := Rule(
        "after-start",
        "error",
        "observed",
        "A tf.config call comes after TensorFlow has started, and raises RuntimeError.",
    ),
    OLD_API := Rule(
        "tf1-call", "warning", "observed", "The code uses a config as only TensorFlow 1 allows."
    ),
)

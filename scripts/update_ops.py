"""Record the ops and kernels of TensorFlow's releases. Each is installed from its wheel, and asked.

.venv/bin/python scripts/update_ops.py 2.23      # add one release
.venv/bin/python scripts/update_ops.py           # redo every shipped release
"""

import argparse
import base64
import gzip
import json
import subprocess
from collections import defaultdict
from pathlib import Path
from typing import Any

from tfsession.core.schema.releases import RELEASES, version
from tfsession.core.schema.types import Proto
from tfsession.graphs import ops, protos

# This runs beside TensorFlow, on Python 3.7 and later. A session registers XLA's devices.
QUESTION = """
import base64, json
import tensorflow as tf
from tensorflow.python.framework import c_api_util, kernels

api = c_api_util.c_api
devices = {each.device_type for each in tf.compat.v1.Session().list_devices()}
print(json.dumps({
    "graph_version": tf.version.GRAPH_DEF_VERSION,
    "devices": sorted(devices),
    "ops": base64.b64encode(api.TF_GetBuffer(api.TF_GetAllOpList())).decode(),
    "kernels": base64.b64encode(kernels.get_all_registered_kernels().SerializeToString()).decode(),
}))
"""


def ask(release: str) -> Any:
    installer = Path(__file__).with_name("tensorflow-env")
    python = subprocess.check_output([installer, release], text=True).strip()
    return json.loads(subprocess.check_output([python, "-c", QUESTION]).splitlines()[-1])


def encoded(message: Proto) -> str:
    return base64.b64encode(message.SerializeToString(deterministic=True)).decode()


def definitions(answer: Any) -> dict[str, str]:
    """Return each op's OpDef, without any prose."""
    found = {}
    for op in protos.message_class("OpList").FromString(base64.b64decode(answer["ops"])).op:
        op.summary = op.deprecation.explanation = ""
        for each in (op, *op.input_arg, *op.output_arg, *op.attr):
            each.description = ""
        if not op.deprecation.version:
            op.ClearField("deprecation")
        found[op.name] = encoded(op)
    return found


def kernels(answer: Any) -> dict[str, str]:
    """Return each op's KernelList, with only the types that its kernels take without a GPU."""
    kernel_list = protos.message_class("KernelList")
    distinct: defaultdict[str, dict[str, Proto]] = defaultdict(dict)
    for kernel in kernel_list.FromString(base64.b64decode(answer["kernels"])).kernel:
        if kernel.device_type in (*answer["devices"], "DEFAULT") and not kernel.label:
            bare = type(kernel)(constraint=kernel.constraint)
            distinct[kernel.op][encoded(bare)] = bare
    return {
        op: encoded(kernel_list(kernel=[found[key] for key in sorted(found)]))
        for op, found in distinct.items()
    }


def record(variants: dict[str, list[str]], release: str, content: str | None) -> None:
    """Make `content` the release's variant of an op's definition or kernels. None is none."""
    if content is not None:
        variants.setdefault(content, [])
    for each, releases in list(variants.items()):
        having = set(releases) - {release}
        if each == content:
            having.add(release)
        variants[each] = sorted(having, key=version)
        if not having:
            del variants[each]


def update(table: dict[str, Any], release: str) -> None:
    answer = ask(release)
    table[ops.GRAPH_VERSIONS][release] = answer["graph_version"]
    defined, implemented = definitions(answer), kernels(answer)
    for name in {*table, *defined} - {ops.GRAPH_VERSIONS}:
        entry = table.setdefault(name, {"definitions": {}, "kernels": {}})
        record(entry["definitions"], release, defined.get(name))
        record(entry["kernels"], release, implemented.get(name) if name in defined else None)


def save(table: dict[str, Any]) -> None:
    """Write the file, with the same bytes for the same content."""
    text = "".join(
        f"{name}\t{json.dumps(value, sort_keys=True, separators=(',', ':'))}\n"
        for name, value in sorted(table.items())
    )
    ops.FILE.write_bytes(gzip.compress(text.encode(), mtime=0))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("releases", nargs="*", default=RELEASES)
    table = {name: json.loads(value) for name, value in ops.lines().items()}
    for release in parser.parse_args().releases:
        update(table, release)
        save(table)
        print(f"{release}: {ops.FILE.stat().st_size:,} bytes in all")


if __name__ == "__main__":
    main()

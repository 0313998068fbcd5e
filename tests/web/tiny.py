"""A tiny model and a tiny trace, made without TensorFlow."""

from google.protobuf import text_format

from tfsession.graphs import protos

_FLOAT = "{ type: DT_FLOAT }"
_SIGNATURE = """signature_def { key: "%s" value {
  inputs { key: "image" value { name: "serving_default_image:0" dtype: DT_FLOAT
    tensor_shape { dim { size: -1 } dim { size: 4 } } } }
  outputs { key: "logits" value { name: "%s" dtype: DT_FLOAT } } } }"""


def saved_model():
    nodes = [
        f'node {{ name: "serving_default_image" op: "Placeholder" '
        f'attr {{ key: "dtype" value {_FLOAT} }} }}',
        *(
            f'node {{ name: "{name}" op: "Identity" input: "serving_default_image" '
            f'attr {{ key: "T" value {_FLOAT} }} }}'
            for name in ("call", "second")
        ),
    ]
    return _encoded(
        "SavedModel",
        f"""saved_model_schema_version: 1
        meta_graphs {{
          meta_info_def {{ tags: "serve" tensorflow_version: "2.15.1" }}
          graph_def {{ {" ".join(nodes)} }}
          {_SIGNATURE % ("serving_default", "call:0")} {_SIGNATURE % ("other", "second:0")}
        }}""",
    )


def trace():
    """An op of 100 µs, and then one of 300."""
    return _encoded(
        "RunMetadata",
        """step_stats { dev_stats { device: "/job:localhost/replica:0/task:0/device:CPU:0"
          node_stats { node_name: "add" timeline_label: "add = AddV2(x, y)"
            all_start_micros: 1000 op_end_rel_micros: 100 all_end_rel_micros: 100 }
          node_stats { node_name: "<b>mm" timeline_label: "<b>mm = MatMul(add, w)"
            all_start_micros: 1100 op_end_rel_micros: 300 all_end_rel_micros: 300 } } }""",
    )


def _encoded(name, text):
    return text_format.Parse(text, protos.message_class(name)()).SerializeToString()

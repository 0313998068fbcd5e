"""A stand-in for `org.tensorflow`, with the API of each of its releases."""

from typing import NamedTuple


class Api(NamedTuple):
    """`package` holds the messages. Without one, the API takes their bytes."""

    package: str | None
    result: str
    default_tags: str


# By the TensorFlow inside the binding.
APIS = {
    "1.15": Api(None, "Session.Run", "null"),  # The libtensorflow jar.
    "2.7": Api("org.tensorflow.proto.framework", "Session.Run", '{"serve"}'),  # 0.4
    "2.10": Api("org.tensorflow.proto.framework", "Result", '{"serve"}'),  # 0.5
    "2.16": Api("org.tensorflow.proto", "Result", '{"serve"}'),  # 1.0
}
MESSAGES = ("ConfigProto", "RunOptions", "GraphDef", "RunMetadata")


def sources(api):
    """Return the code of each class, without its package line, by the class's full name."""
    config, options, graph_def, metadata = (
        f"{api.package}.{name}" if api.package else "byte[]" for name in MESSAGES
    )
    trace = '"trace".getBytes()'
    if api.package:
        trace = f"new {metadata}({trace})"
    run = f"public static final class Run {{ public {metadata} metadata = {trace}; }}"
    classes = {
        "org.tensorflow.Show": f"""public final class Show {{
            public static void hex(byte[] data) {{
                System.out.println(java.util.HexFormat.of().formatHex(data));
            }}
            public static void text(String text) {{
                hex(text.getBytes(java.nio.charset.StandardCharsets.UTF_8));
            }}
            static void message(byte[] data) {{ hex(data); }}
            {_showing_messages(api)}
        }}""",
        "org.tensorflow.Graph": f"""public final class Graph {{
            public void importGraphDef({graph_def} graphDef) {{ Show.message(graphDef); }}
        }}""",
        "org.tensorflow.Session": f"""public final class Session {{
            public Session(Graph g) {{}}
            public Session(Graph g, {config} config) {{ Show.message(config); }}
            public Runner runner() {{ return new Runner(); }}
            public final class Runner {{
                public Runner setOptions({options} options) {{
                    Show.message(options);
                    return this;
                }}
                public {api.result} runAndFetchMetadata() {{ return new {api.result}(); }}
            }}
            {run if api.result == "Session.Run" else ""}
        }}""",
        "org.tensorflow.SavedModelBundle": f"""public class SavedModelBundle {{
            public static Loader loader(String exportDir) {{ return new Loader(exportDir); }}
            public static final class Loader {{
                private final String exportDir;
                private String[] tags = {api.default_tags};
                private {config} config;
                private Loader(String exportDir) {{ this.exportDir = exportDir; }}
                public Loader withTags(String... tags) {{ this.tags = tags; return this; }}
                public Loader withConfigProto({config} c) {{ config = c; return this; }}
                public SavedModelBundle load() {{
                    Show.text(exportDir);
                    for (String tag : tags) Show.text(tag);
                    Show.message(config);
                    return new SavedModelBundle();
                }}
            }}
        }}""",
    }
    if api.result == "Result":
        classes["org.tensorflow.Result"] = f"""public final class Result {{
            public java.util.Optional<{metadata}> getMetadata() {{
                return java.util.Optional.of({trace});
            }}
        }}"""
    if api.package:
        classes |= _protobuf(api.package)
    return classes


def _showing_messages(api):
    if api.package is None:
        return ""
    return "".join(
        f"static void message({api.package}.{name} m) {{ hex(m.toByteArray()); }}"
        for name in MESSAGES
    )


def _protobuf(package):
    exception = "com.google.protobuf.InvalidProtocolBufferException"
    classes = {
        exception: """public class InvalidProtocolBufferException extends java.io.IOException {
            private static final long serialVersionUID = 1L;
        }"""
    }
    for name in MESSAGES:
        classes[f"{package}.{name}"] = f"""public record {name}(byte[] toByteArray) {{
            public static {name} parseFrom(byte[] data) throws {exception} {{
                return new {name}(data);
            }}
        }}"""
    return classes

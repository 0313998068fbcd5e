"""Builds snippets into one program of a language, runs it in its folder, and returns its output.

Each function takes pairs of a snippet and the statements that use it. Stand-ins play the bindings.
"""

import os
import re
from pathlib import Path

from tests.support.tools import run, tool
from tests.writers import java_binding

STAND_INS = Path(__file__).parent / "stand_ins"


def save(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def go(pairs, folder):
    """The statements have `graph`, and may return `nil, err`."""
    binding = "github.com/wamuir/graft/tensorflow"
    for n, (snippet, statements) in enumerate(pairs):
        save(folder / f"c{n}/snippet.go", snippet.replace("\npackage main", f"\npackage c{n}"))
        driver = f"""package c{n}
            import "fmt"
            import tf "{binding}"
            func show(output tf.Output) {{
                fmt.Printf("%x\\n", fmt.Sprint(output.Op.Name(), ":", output.Index))
            }}
            func Run(graph *tf.Graph) (*tf.Session, error) {{
                {statements}
                return nil, nil
            }}"""
        save(folder / f"c{n}/run.go", driver)
    imports = "".join(f'import "cases/c{n}"\n' for n in range(len(pairs)))
    calls = "".join(f"c{n}.Run(nil)\n" for n in range(len(pairs)))
    save(folder / "main.go", f"package main\n{imports}func main() {{\n{calls}}}\n")
    modules = f"require {binding} v0.0.0\nreplace {binding} => {STAND_INS / 'go'}"
    save(folder / "go.mod", f"module cases\ngo 1.19\n{modules}\n")
    assert run(tool("gofmt"), "-d", *folder.glob("*/snippet.go")) == ""
    offline = {"GOPROXY": "off", "GOFLAGS": "-buildvcs=false", "GOCACHE": str(folder / ".cache")}
    return run(tool("go"), "run", ".", cwd=folder, env=os.environ | offline)


def rust(pairs, folder):
    """The statements have `graph`, `session` and `args`, and may use `?`."""
    main = ""
    for n, (snippet, statements) in enumerate(pairs):
        save(folder / f"c{n}.rs", snippet)
        main += f"""pub mod c{n};
            #[allow(unused_variables, unused_mut)]
            fn run{n}() -> Result<(), Box<dyn std::error::Error>> {{
                use c{n}::*;
                let (graph, session) = (tensorflow::Graph, tensorflow::Session);
                let mut args = tensorflow::SessionRunArgs::default();
                {statements}
                Ok(())
            }}"""
    calls = "".join(f"run{n}().unwrap();" for n in range(len(pairs)))
    save(folder / "main.rs", f"{main} fn main() {{ {calls} }}")
    rustc = (tool("rustc"), "--edition=2021", "-Dwarnings", "-Adead_code", "--out-dir", folder)
    run(*rustc, "--crate-type=lib", STAND_INS / "tensorflow.rs")
    run(*rustc, "-L", folder, "--extern", "tensorflow", folder / "main.rs")
    return run(folder / "main", cwd=folder)


def java(pairs, folder, tf="2.16"):
    """The statements have `graph`. `tf` chooses the API of the binding."""
    api = java_binding.APIS[tf]
    for name, code in java_binding.sources(api).items():
        package = name.rpartition(".")[0]
        save(folder / f"{name.replace('.', '/')}.java", f"package {package};\n{code}")
    packages = ["java.nio.file", "org.tensorflow", *filter(None, [api.package])]
    imports = "".join(f"import {package}.*;" for package in packages)
    for n, (snippet, statements) in enumerate(pairs):
        name = re.search(r"^final class (\w+)", snippet, re.MULTILINE)[1]
        save(folder / f"c{n}/{name}.java", f"package c{n};\n{snippet}")
        driver = f"""package c{n}; {imports}
            public class Run {{ public static void run(Graph graph) throws Exception {{
                {statements}
            }} }}"""
        save(folder / f"c{n}/Run.java", driver)
    calls = "".join(f"c{n}.Run.run(null);" for n in range(len(pairs)))
    main = f"class Main {{ public static void main(String[] a) throws Exception {{ {calls} }} }}"
    save(folder / "Main.java", main)
    sources = folder.rglob("*.java")
    run(tool("javac"), "-Xlint:all", "-Werror", "-encoding", "ascii", "-d", folder, *sources)
    return run(tool("java"), "-cp", folder, "Main", cwd=folder)


def csharp(pairs, folder):
    """The statements have `graph`, and run as if in a new process."""
    for n, (snippet, statements) in enumerate(pairs):
        save(folder / f"c{n}.cs", f"namespace C{n} {{\n{snippet}}}")
        driver = f"""using Tensorflow; namespace C{n} {{ class Driver {{
            public static void Run(Graph graph) {{ Process.Restart(); {statements} }}
        }} }}"""
        save(folder / f"driver{n}.cs", driver)
    calls = "".join(f"C{n}.Driver.Run(new Tensorflow.Graph());" for n in range(len(pairs)))
    save(folder / "Main.cs", f"class Program {{ static void Main() {{ {calls} }} }}")
    sources = [*folder.glob("*.cs"), STAND_INS / "Tensorflow.cs"]
    # The examples leave their session unused, which is warning 219.
    options = ("-warnaserror", "-nowarn:219", "-checked+", f"-out:{folder}/main.exe")
    run(tool("mcs"), *options, *sources)
    return run(tool("mono"), folder / "main.exe", cwd=folder)

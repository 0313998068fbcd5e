"""C and C++ programs that are linked to the library in TensorFlow's wheel."""

import os
from pathlib import Path

from tests.support.tools import run, tensorflow_python, tool
from tests.writers.languages import WARNINGS

# TensorFlow keeps its devices and thread pools until the process ends.
NO_LEAK_CHECK = os.environ | {"ASAN_OPTIONS": "detect_leaks=0"}


def build(compiler, source, folder, release, *flags):
    """Compile a program, run it in its folder, and return the words that it prints."""
    packages = Path(tensorflow_python(release)).parents[1]
    (root,) = packages.glob("lib/*/site-packages/tensorflow")
    file = folder / ("main.c" if compiler == "gcc" else "main.cc")
    file.write_text(source)
    # The library registers its sessions as it loads, so it is needed even if no symbol is.
    libraries = (
        "-Wl,--no-as-needed",
        "-l:libtensorflow_cc.so.2",
        "-l:libtensorflow_framework.so.2",
    )
    paths = ("-isystem", root / "include", f"-L{root}", f"-Wl,-rpath,{root}")
    run(tool(compiler), *WARNINGS, *flags, file, *paths, *libraries, "-o", folder / "main")
    return run(folder / "main", env=NO_LEAK_CHECK, cwd=folder).split()

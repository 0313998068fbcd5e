"""Runs the user's own TensorFlow in a child process, to try a config or to time many.

`driver/` is what runs there, and `child.py` starts and ends it. `tuning/` is the search.
"""

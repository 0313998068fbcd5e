"""Parses source code with tree-sitter, into the few nodes that the reader takes."""

"""Finds the configs that a program makes, and records each mention of them.

The one rule: a name is certain only if it is written once, and a config only while every mention
of it is understood. No value is followed through a call, a loop or a pointer.
"""

"""Jobs name their task by its import path, so the tests' tasks need a module of their own."""

from policyhub.core.errors import Refusal


def echo(run, word):
    run.progress(0.5, "Half way")
    return word


def refuse(run):
    raise Refusal("Row 3 is bad")

"""The names that come from a script's text, which are the same on every engine."""
import re
import shutil
from pathlib import Path

import pytest

from javascript.recording import RecordingProbe
from node.nodes import OLDEST_AND_NEWEST, attach_probe
from probing import chain, needs_perf

pytestmark = needs_perf

PROGRAMS = Path(__file__).parent / "javascript"
on_every_engine = pytest.mark.parametrize("engine", [
    *(pytest.param(node.path, id=str(node)) for node in OLDEST_AND_NEWEST),
    *(["jsc"] if shutil.which("jsc") else [])])


def names(row):
    """JavaScriptCore ends a function's name with a hash."""
    return tuple(re.sub(r"(?<!\.)#\w{6}$", "", name or "") for name in chain(row))


@on_every_engine
def test_a_method_has_its_class_however_it_is_defined(sandbox, engine):
    _, probe = attach_probe(sandbox, [engine, PROGRAMS / "classes.js"])
    stack = probe.until(lambda: next((names(row) for row in probe.table("jittop.stacks")
                                      if names(row)[:1] == ("plain",)), None))
    assert stack[:stack.index("outermost")] == (
        "plain", "loose", "Legacy.declared", "Legacy.expressed", "Größe.wiegen", "Bundled.make",
        "Cart.#secret", "nested", "Cart.total", "Cart")


@on_every_engine
def test_a_method_in_a_large_bundle_has_its_class(sandbox, engine):
    (sandbox.folder / "bundle.js").write_text(
        f"/*{' ' * (3 << 20)}*/" + (PROGRAMS / "classes.js").read_text().partition("\n")[2])
    _, probe = attach_probe(sandbox, [engine, "bundle.js"])
    probe.until(lambda: any("Cart.total" in names(row) for row in probe.table("jittop.stacks")))


@on_every_engine
def test_a_pattern_is_shown_only_if_a_file_has_it_as_a_literal(sandbox, engine):
    shutil.copy(PROGRAMS / "patterns.js", sandbox.folder)
    (sandbox.folder / "constants.js").write_text(
        r"const kept = /(\w+\s)+y/; globalThis.constant = () => kept;")
    _, probe = attach_probe(sandbox, [engine, "patterns.js"])
    # JavaScriptCore frees the code of a script that is done, so it cannot rule a literal out.
    built = "(regular expression built at run time)"
    not_found = "(regular expression)" if engine == "jsc" else built
    wanted = {(r"/(\w+[ /])+x/gi", "here"), (r"/(\w+\s)+y/", "elsewhere"), (built, "built"),
              (not_found, "builtFromAKey"), (not_found, "builtByEval")}

    def seen():
        return {(names(row)[0], next(name for name, frame in zip(names(row), row["stack"])
                                     if frame.own))
                for row in probe.table("jittop.stacks") if any(
                    frame.own for frame in row.get("stack", ())) and row["stack"][0].builtin}

    probe.until(lambda: wanted <= seen())
    assert not any("hunter" in function.name for function in probe.functions[1:])


@on_every_engine
def test_a_key_that_may_be_data_is_in_no_listing_and_no_evidence(sandbox, engine):
    (sandbox.folder / "keys.js").write_text("""
        const all = Array.from({length: 64}, (_, k) => ({[`hunter${k}@shop`]: k, weight: k}));
        const rates = {"hunter2 key": 1};
        function weigh() {
            let sum = 0;
            for (let i = 0; i < 1e4; i++) sum += all[i & 63].weight;
            return sum + rates["hunter2 key"];
        }
        (globalThis.print ?? console.log)("ready");
        for (;;) globalThis.kept = weigh();""")
    program = sandbox.spawn([engine, "keys.js"])
    program.stdout.readline()
    probe = RecordingProbe(sandbox, program.pid)

    def bytecodes():
        return [text for each in probe.by_type["listed"] for *_, text in each.get("bytecodes", ())]

    probe.until(lambda: any(" weight" in text for text in bytecodes()) and
                any("shapes" in row["text"] for row in probe.table("jittop.evidence")))
    assert "hunter" not in str(probe.by_type)

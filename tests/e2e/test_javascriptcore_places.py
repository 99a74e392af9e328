"""The file and line of JavaScriptCore's exits, and counts that reused memory must not disturb."""
import json
import random
import re
import shutil

import pytest

from javascriptcore.vm import IN_STEP, embedder_path, stock, watch
from support import by_name

pytestmark = pytest.mark.skipif(not shutil.which("jsc"), reason="jsc is not installed")


def filler(chance, statements):
    """Lines of all lengths and distances, which take each encoding of the VM's table of lines."""
    lines = []
    for _ in range(statements):
        lines += [""] * chance.choice([0, 0, 0, 1, 5, 40, 700] if statements < 100 else [0, 1])
        lines.append(" " * chance.choice([1, 30, 2000] if statements < 100 else [1])
                     + "if (other.never) other.a.b(other.c," + "\n" * chance.choice([0, 0, 6])
                     + "other.d.e);")
    return "\n".join(lines)


def planted(seed, keyword, statements):
    """A script in which the line marked EXIT meets a second shape once it is optimised."""
    chance = random.Random(seed)
    pause = "yield 1;" if keyword == "function*" else ""
    call = "for (const _ of read(object, other));" if pause else "read(object, other);"
    return f"""
        {keyword} read(object, other) {{
            {filler(chance, statements)} {pause}
            {filler(chance, 3)}
            const value = object.box.planted; // EXIT
            {pause} {filler(chance, 3)}
            return value;
        }}
        noInline(read);
        function drive(object, other) {{ for (let i = 0; i < 2000; i++) {call} }}
        noDFG(drive);
        drive({{box: {{planted: 1}}}}, {{never: false}});
        drive({{box: {{first: 0, planted: 1}}}}, {{never: false}});"""


def places(report, reason):
    return {(row.get("file"), row.get("line")) for row in report["tables"]["exits"]
            if (row["reason"], row["opcode"]) == (reason, "op_get_by_id")}


def test_an_exit_has_its_whole_path_and_its_line(sandbox):
    scripts = {"shop/lib/count.js": planted(1, "function", 20),
               "blog/lib/count.js": planted(2, "function*", 20),
               "two words 100%/café.js": planted(3, "function", 0),
               "long.js": planted(4, "function", 1800)}
    expected = set()
    for name, text in scripts.items():
        path = sandbox.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"(() => {{ {text}\n}})();")
        expected.add((str(path), text[:text.index("// EXIT")].count("\n") + 1))
    report, _ = watch(sandbox, stock("jsc", IN_STEP, "--jitPolicyScale=0.01", "--useFTLJIT=0",
                                     "--maximumOptimizationCandidateBytecodeCost=1000000",
                                     "-e", "".join(f"load('./{name}');" for name in scripts)))
    assert places(report, "BadCache") == expected


INLINED = """
function total(order) {
    return price(order) + 1;
}
noInline(total);
function drive(order) { for (let i = 0; i < 1e5; i++) total(order); }
noDFG(drive);
drive({item: {each: 1}});
drive({item: {tax: 2, each: 1}});
"""


def test_an_inlined_exit_is_placed_in_the_inlined_function(sandbox):
    (sandbox.folder / "price.js").write_text("function price(order) {\n\nreturn order.item.each }")
    (sandbox.folder / "total.js").write_text(INLINED)
    report, _ = watch(sandbox, stock("jsc", IN_STEP, "price.js", "total.js"))
    inlined = [row for row in report["tables"]["exits"] if " <- total#" in row["origin"]]
    assert {(row["file"], row["line"]) for row in inlined} == {
        (str(sandbox.folder / "price.js"), 3)}


def test_code_without_a_source_has_no_place(sandbox):
    source = "function price(order) { return order.item.each; }" + INLINED
    report, _ = watch(sandbox, stock("jsc", IN_STEP, "-e", f"eval(`{source}`)"))
    assert places(report, "BadCache") == {(None, None)}


def test_a_very_long_name_keeps_its_hash_file_and_line(sandbox):
    name = "größe" * 1000
    (sandbox.folder / "long.js").write_text(
        f"function price(order) {{ return {name}(order); }}\n"
        f"function {name}(order) {{\nreturn order.item.each }}" + INLINED)
    report, _ = watch(sandbox, stock("jsc", IN_STEP, "long.js"))
    assert places(report, "BadCache") == {(str(sandbox.folder / "long.js"), 3)}
    assert all(re.match(r"(größe){20}\w+\.\.\.#\w{6} bc#\d+", row["origin"])
               for row in report["tables"]["exits"] if row["reason"] == "BadCache")


@pytest.mark.parametrize("url, shown", [
    ("https://ada:hunter2@example.com/a@b.js?token=hunter2#hunter2", "https://example.com/a@b.js"),
    ("data:text/javascript,login('hunter2')", "data:")])
def test_the_url_of_a_script_gives_away_no_secret(sandbox, url, shown):
    source = "function price(order) { return order.item.each; }" + re.sub(r"no\w+\(.*", "", INLINED)
    report, _ = watch(sandbox, stock(embedder_path(), source, SCRIPT_URL=url,
                                     JSC_useConcurrentJIT=0))
    assert places(report, "BadCache") == {(shown, 1)}
    assert "hunter2" not in json.dumps(report["tables"])


def test_a_script_that_is_loaded_again_is_not_recompiled(sandbox):
    (sandbox.folder / "once.js").write_text(
        "(function () { function twice(n) { return 2 * n; } noInline(twice);"
        "function drive() { for (let i = 0; i < 5000; i++) twice(i); } noDFG(drive); drive(); })()")
    script = "for (let i = 0; i < 30; i++) { run('once.js'); fullGC(); }"
    report, _ = watch(sandbox, stock("jsc", IN_STEP, "-e", script))
    assert by_name(report, "compilations", "count")["DFG"] >= 30
    assert by_name(report, "jittop.recompilations", "count") == {}


def test_code_that_a_forked_child_inherits_is_compared_once(sandbox):
    hot = "let sum = 0; for (let i = 0; i < 1e7; i++) sum += i; 42"
    in_step = {"JSC_useConcurrentJIT": 0, "JSC_useConcurrentGC": 0, "JSC_numberOfGCMarkers": 1}
    alone = sandbox.run(stock(embedder_path(), hot, **in_step), "--record", "alone")
    forked = sandbox.run(stock(embedder_path(), "--fork-after", hot, "1", **in_step),
                         "--record", "forked", "--interval", "10s")
    optimised = by_name(alone.reports[0], "code", "bytes")["DFG"]
    assert optimised > 0
    assert [by_name(each, "code", "bytes")["DFG"] for each in forked.reports] == [optimised] * 2
    changes = sandbox.jittop("diff", "--format", "json", "alone", "forked").stdout
    assert '"Thunk"' in changes and '"DFG"' not in changes

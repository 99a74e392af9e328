"""The JavaScriptCore adapter against stock jsc, with JavaScriptCore's own statistics as oracle."""
import json
import re
import shutil
import struct
import subprocess
import sys
from collections import Counter

import pytest

from javascriptcore.vm import (ADAPTER, IN_STEP, SCRIPTS, Profile, altered_copy, embedder_path,
                               exits, library_of, link_buffer_stats, notes, stock, watch)
from support import LIBDIR, by_name, cached, sanitizer_preload

EXITS = SCRIPTS / "exits.js"
HOT_LOOP = "let sum = 0; for (let i = 0; i < 1e6; i++) sum += 3000;"  # It overflows 32 bits.
FEW_EXITS = """
    function width(box) { return box.width; }
    for (const box of [{width: 1}, {height: 1, width: 2}])
        for (let i = 0; i < 1e5; i++) width(box);
    42"""
NO_PROBE = ("--cpu", "0")  # Nothing is sampled.

pytestmark = pytest.mark.skipif(not shutil.which("jsc"), reason="jsc is not installed")


@pytest.fixture
def embedder():
    return embedder_path()


def code_bytes(report):
    return sum(by_name(report, "code", "bytes").values())


def test_run_needs_no_setup_and_follows_a_wrapper_script(sandbox):
    result = sandbox.run(["sh", "-c", 'jsc "$@"; exit 5', "sh", IN_STEP, "-e", HOT_LOOP],
                         env=sanitizer_preload())
    assert (result.returncode, result.stdout, result.stderr) == (5, "", "")
    rows = result.reports[0]["tables"]["exits"]
    assert ("op_add", "Overflow") in {(row["opcode"], row["reason"]) for row in rows}


# ---- Code sizes ----------------------------------------------------------------------------------

def sizes(report):
    return {name: (row["bytes"], row["count"]) for name, row in by_name(report, "code").items()}


# Printing makes code too, the first time.
PRINT_STATS = "print($vm.linkBufferStats().slice(0, 0)); print($vm.linkBufferStats())"


@pytest.mark.parametrize("flags", [(), ("--light",)])
def test_sizes_equal_link_buffer_stats(sandbox, flags):
    command = stock("jsc", IN_STEP, EXITS, "-e", PRINT_STATS, JSC_useDollarVM=1)
    report, output = watch(sandbox, command, *flags)
    expected = link_buffer_stats(output)
    assert min(expected[profile] for profile in ("DFG", "FTL", "DFGOSRExit")) > (0, 0)
    assert expected["CSSJIT"] == (0, 0)
    assert sizes(report) == expected
    assert re.fullmatch(r"JavaScriptCore \d+\.\d+\.\d+", report["vm"])


def test_light_mode_changes_no_option_and_says_how_to_get_exits(sandbox):
    command = ("jsc", "--dumpOptions=2", "-e", HOT_LOOP)
    result = sandbox.run(stock(*command), "--light")
    assert "printEachOSRExit=false" in result.stderr and "logJIT=false" in result.stderr
    assert "--light" in notes(result.reports[0], "exits")


def test_clearing_link_buffer_stats_restarts_the_sizes(sandbox):
    script = f"$vm.clearLinkBufferStats(); {HOT_LOOP} {PRINT_STATS}"
    command = stock("jsc", IN_STEP, "--useDollarVM=1", EXITS, "-e", script)
    report, output = watch(sandbox, command, "--interval", "50ms")
    assert sizes(report) == link_buffer_stats(output)
    assert sizes(report)["DFG"] > (0, 0) and sizes(report)["LLIntThunk"] == (0, 0)


def test_clearing_link_buffer_stats_gives_no_false_rate(sandbox):
    host = sandbox.spawn(stock("jsc", IN_STEP, "--useDollarVM=1", SCRIPTS / "clearing.js"),
                         sandbox.adapter_env())
    made = [int(host.stdout.readline())]
    report = sandbox.report(host.pid, "--duration", "1s", "--interval", "50ms")
    host.terminate()
    made += map(int, host.stdout)

    rates = by_name(report, "code", "rate")
    assert len(made) > 1 and min(rates.values()) >= 0
    assert sum(rates.values()) <= sum(made) + max(made)


# ---- Exits ---------------------------------------------------------------------------------------

def test_exits_and_compilations_equal_the_profilers(sandbox):
    report, _ = watch(sandbox, stock("jsc", "-p", "profile.json", EXITS))
    profile = Profile(sandbox.folder / "profile.json")
    assert exits(report) == profile.exits
    assert by_name(report, "compilations", "count") == profile.compilations
    assert by_name(report, "jittop.recompilations", "count") == profile.recompilations

    rows = report["tables"]["exits"]
    assert {row["tier"] for row in rows} == {"DFG", "FTL"}
    assert {row["reason"] for row in rows} >= {"BadType", "Overflow", "BadCache", "ExceptionCheck",
                                               "OutOfBounds", "UncountableInvalidation"}
    assert max(row["origin"].count(" <- ") for row in rows) >= 2
    assert profile.recompilations and not notes(report, "exits")


def test_the_users_own_log_is_kept_and_has_the_same_stubs(sandbox):
    result = sandbox.run(stock("jsc", IN_STEP, "--logJIT=1", "--printEachOSRExit=1",
                               "-e", FEW_EXITS))
    rows = result.reports[0]["tables"]["exits"]
    stubs = re.findall(r"^Generated JIT code for \w+ OSR exit #(\d+) .*: \[(0x\w+), ",
                       result.stderr, re.MULTILINE)
    assert stubs and sorted(stubs) == sorted((str(row["id"]), row["address"]) for row in rows)
    count = sum(row["count"] for row in rows)
    assert result.stderr.count("Speculation failure in") == count
    assert result.stderr.count("FPRs at time of exit") == count


def test_any_function_name_is_read_as_the_profiler_reads_it(sandbox):
    names = ["two words", "hash#AbCdEf", "[brackets]:[0x10->0x20->0x30, DFG]", "line\nbreak", "",
             "café 日本 🙂", "%s%n", "a --> b", "x, Overflow) from y", "f:<0x10> bc#1",
             " @ exit #", "z: [0x10, 0x20) 16 bytes.\n"]
    report, _ = watch(sandbox, stock("jsc", "-p", "profile.json", SCRIPTS / "names.js", "--",
                                     *map(json.dumps, names)))
    assert exits(report) == Profile(sandbox.folder / "profile.json").exits
    inlined = {row["function"].rsplit("#", 1)[0] for row in report["tables"]["exits"]
               if " <- " in row["origin"]}
    assert inlined >= {name or "<anonymous>" for name in names}


def test_a_name_that_imitates_a_frame_or_overflows_a_label_costs_no_count(sandbox):
    names = ["f#AbCdEf:<0x10> bc#1 --> g", "long" * 2000, "nul\0byte"]
    report, _ = watch(sandbox, stock("jsc", "-p", "profile.json", SCRIPTS / "names.js", "--",
                                     *map(json.dumps, names)))

    def without_names(counts):
        return Counter(key[1:3] + key[4:] for key in counts.elements())

    expected = without_names(Profile(sandbox.folder / "profile.json").exits)
    assert expected and without_names(exits(report)) == expected


def test_a_method_has_one_name_in_every_table(sandbox):
    (sandbox.folder / "cart.js").write_text("""
        class Cart { total(item) { return item.price * 2; } }
        noInline(Cart.prototype.total);
        function drive(price) { for (let i = 0; i < 3e6; i++) cart.total({price}); }
        const cart = new Cart();
        noDFG(drive); drive(1); drive(1.5);""")
    report, _ = watch(sandbox, stock("jsc", IN_STEP, "cart.js"), "--cpu", "2999")
    tables = report["tables"]
    (name,) = {row["function"] for row in tables["exits"]}
    assert re.fullmatch(r"Cart\.total#\w{6}", name)
    assert name in by_name(report, "jittop.recompilations")
    assert name in {row.get("function") for row in tables["jittop.cpu"]}


def test_two_vms_on_two_threads_add_up(sandbox, embedder):
    report, output = watch(sandbox, stock(embedder, FEW_EXITS, FEW_EXITS, JSC_useProfiler=1,
                                          JSC_useConcurrentJIT=0, JSC_dumpProfilerDataAtExit=1))
    databases = list(sandbox.folder.glob("JSCProfile-*.json"))
    assert output == "42\n42\n" and len(databases) == 2
    profile = Profile(*databases)
    assert profile.exits and exits(report) == profile.exits
    assert by_name(report, "compilations", "count") == profile.compilations


# ---- What counting may cost ----------------------------------------------------------------------

HOT_CATCH = """
    function fail() { throw 1; }
    function attempt() { try { fail(); } catch (thrown) { return thrown; } }
    noInline(fail); noInline(attempt); noFTL(attempt);
    function storm() { for (let i = 0; i < 30000; i++) attempt(); }
    noDFG(storm);"""


def test_a_stub_counts_by_itself_after_its_first_exit(sandbox):
    """Each message that is logged is charged for, so these would soon have ended the counting."""
    report, _ = watch(sandbox, stock("jsc", IN_STEP, "-p", "profile.json", "-e",
                                     HOT_CATCH + "storm(); storm()"), *NO_PROBE)
    assert exits(report) == Profile(sandbox.folder / "profile.json").exits
    assert sum(exits(report).values()) > 59000 and not notes(report, "exits")


def test_a_costly_log_is_turned_off_unless_exact_counts_are_asked_for(sandbox):
    """The log is charged by the byte, and a name takes the VM far less time than its charge."""
    long_name = "noDFG(f = eval(`(function ${'f'.repeat(4e6)}() {})`)); noInline(f);"
    script = (f"{HOT_CATCH} storm(); {long_name} for (let i = 0; i < 2000; i++) f(); storm();"
              + FEW_EXITS)
    plain, exact = (sandbox.run(stock("jsc", IN_STEP, "-e", script), *NO_PROBE, *flags).reports[0]
                    for flags in [(), ("--exact",)])
    earlier = Counter({key: count for key, count in exits(exact).items() if "attempt#" in key[0]})
    assert sum(earlier.values()) > 59000 and earlier != exits(exact) and not notes(exact, "exits")
    assert exits(plain) == earlier and "run --exact" in notes(plain, "exits")


# ---- The program cannot tell ---------------------------------------------------------------------

def test_a_process_without_javascriptcore_gets_only_the_loader(sandbox):
    command = ["cat", "/proc/self/maps", "/proc/self/status"]
    variables = {"LD_PRELOAD": str(ADAPTER / "loader.so"), "JITTOP_MODE": "full"}
    plain, loaded = sandbox.execute(command), sandbox.execute(command, variables)

    def files(result):
        return set(re.findall(r" (/\S+)$", result.stdout, re.MULTILINE))

    assert files(loaded) - files(plain) == {str(ADAPTER / "loader.so")}
    assert "Threads:\t1\n" in loaded.stdout
    assert loaded.stderr == "" and not sandbox.sockets.exists()


@pytest.mark.parametrize("wrapper", [(), ("env", "ASAN_OPTIONS=detect_leaks=0")])
def test_a_program_built_with_address_sanitizer_still_runs(sandbox, wrapper):
    built = sandbox.execute([cached("CMAKE_C_COMPILER"), "-fsanitize=address", "-xc", "-"],
                            input="int main(void) { return 7; }")
    assert built.returncode == 0, built.stderr
    result = sandbox.execute([*wrapper, "./a.out"], sandbox.adapter_env())
    assert (result.returncode, result.stderr) == (7, "")


def test_the_vms_own_messages_and_the_exit_status_are_unchanged(sandbox):
    command = ["jsc", IN_STEP, "--useDollarVM=1", "-e",
               f"$vm.dataLog('one ', 1); {HOT_LOOP} $vm.print('Speculation', 2); throw 'three'"]
    plain = sandbox.execute(command, {"JSC_noSuchOption": "1"})
    watched = sandbox.run(stock(*command, JSC_noSuchOption=1))
    assert "invalid option" in plain.stderr and "one 1Speculation2" in plain.stderr
    assert watched.reports[0]["tables"]["exits"]
    assert (watched.returncode, watched.stdout, watched.stderr) == (
        plain.returncode, plain.stdout, plain.stderr)


def test_disassembly_that_the_user_asked_for_is_printed_and_no_more(sandbox):
    command = ["jsc", IN_STEP, "--dumpRegExpDisassembly=1", "-e", f"/a+b/.test('aab'); {HOT_LOOP}"]

    def without_addresses(result):
        return re.sub(r"0x\w+", "", result.stderr)

    plain = without_addresses(sandbox.execute(command))
    assert "Generated JIT code for" in plain
    assert without_addresses(sandbox.run(stock(*command))) == plain


IN_PYTHON = """
import ctypes, subprocess, sys
library = ctypes.CDLL(sys.argv[1])
for function in library.JSGlobalContextCreate, library.JSStringCreateWithUTF8CString:
    function.restype = ctypes.c_void_p
context = ctypes.c_void_p(library.JSGlobalContextCreate(None))
script = ctypes.c_void_p(library.JSStringCreateWithUTF8CString(sys.argv[2].encode()))
library.JSEvaluateScript(context, script, None, None, 1, None)
subprocess.run(sys.argv[3:], check=True)
"""


def test_a_library_from_dlopen_is_watched_and_its_children_stay_quiet(sandbox):
    child = ("env", "-u", "LD_PRELOAD", "jsc", "-e", FEW_EXITS)
    result = sandbox.run(stock(sys.executable, "-c", IN_PYTHON, library_of(shutil.which("jsc")),
                               FEW_EXITS, *child, JSC_useConcurrentJIT=0), *NO_PROBE)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
    # The child has no adapter, so it is reported only if it runs long enough to get a probe.
    report, = (each for each in result.reports if not each["command"].startswith("jsc"))
    assert report["complete"] and code_bytes(report) > 0
    assert "op_get_by_id" in {row["opcode"] for row in report["tables"]["exits"]}


def test_an_option_that_the_program_sets_in_main_still_counts(sandbox, embedder):
    report, output = watch(sandbox, stock(embedder, "--set", "JSC_useJIT", "0", HOT_LOOP))
    assert output == "3e+09\n" and sizes(report)["Baseline"] == (0, 0)
    assert "JIT is off" in notes(report, "exits")


def test_a_forked_child_that_makes_a_vm_is_listed_by_itself(sandbox, embedder):
    result = sandbox.run(stock(embedder, "--fork", EXITS.read_text()))
    assert (result.returncode, result.stdout, result.stderr) == (0, "42\n", "")
    parent, child = sorted(result.reports, key=lambda report: len(report["tables"]["exits"]))
    assert child["parent"] == parent["pid"]
    assert child["tables"]["exits"] and not parent["tables"]["exits"]


def test_a_limit_on_file_size_costs_the_opcodes_and_not_the_process(sandbox):
    report, _ = watch(sandbox, ["prlimit", "--fsize=1000", *stock("jsc", EXITS)])
    assert {"opcode" in row for row in report["tables"]["exits"]} == {False}
    assert "no opcode" in notes(report, "exits")


# ---- Other builds of JavaScriptCore --------------------------------------------------------------

@pytest.mark.parametrize("name, other, table, note, expected", [
    (b"dumpProfileStatisticsE", b"dumpProfileStatistiksE", "code", "dumpProfileStatistics",
     {"sites", "opcodes"}),
    (b"11PrintStream5begin", b"11PrintStream5flush", "exits", "streams", set()),
    (b"11setDataFile", b"11setDataFyle", "exits", "setDataFile", {"sizes"}),
    (b"8logEvent", b"8logEvint", "exits", "logEvent", {"sizes", "sites"}),
    (b"jsc_get_minor_version", b"jsc_get_micro_version", "exits", "2.48 or later", {"sizes"}),
])
def test_what_a_version_lacks_is_named_and_the_rest_works(sandbox, name, other, table, note,
                                                          expected):
    """Asking for another symbol is to the adapter as if the library had changed."""
    shutil.copy(ADAPTER / "loader.so", sandbox.folder)
    altered_copy(ADAPTER / "adapter.so", sandbox.folder, name, other)
    report, _ = watch(sandbox, stock("jsc", IN_STEP, "-e", HOT_LOOP,
                                     loader=sandbox.folder / "loader.so", LD_LIBRARY_PATH=LIBDIR),
                      *NO_PROBE)
    rows = report["tables"]["exits"]
    given = {"sizes": code_bytes(report), "sites": rows,
             "opcodes": any("opcode" in row for row in rows)}
    present = {what for what in given if given[what]}
    assert expected <= present <= expected | {"sizes"}  # A probe may come in time to read those.
    assert note in notes(report, table) or (table == "code" and "sizes" in present)


def test_a_log_with_other_wording_is_left_off(sandbox):
    altered_copy(library_of(shutil.which("jsc")), sandbox.folder,
                 b"Speculation failure in ", b"Speculation mishaps in ")
    report, _ = watch(sandbox, stock("jsc", EXITS, LD_LIBRARY_PATH=sandbox.folder))
    assert code_bytes(report) > 0 and report["tables"]["exits"] == []
    assert "cannot read" in notes(report, "exits")


def test_sites_in_another_form_still_give_the_right_total(sandbox):
    altered_copy(library_of(shutil.which("jsc")), sandbox.folder,
                 b"DFG OSR exit #%u (D@", b"DFG OSR exit #%u (N@")
    report, _ = watch(sandbox, stock("jsc", IN_STEP, "-p", "profile.json", "-e", FEW_EXITS,
                                     LD_LIBRARY_PATH=sandbox.folder, JITTOP_MODE="exact"))
    by_tier, expected = Counter(), Counter()
    for row in report["tables"]["exits"]:
        by_tier[row.get("tier", "DFG")] += row["count"]
    for key, count in Profile(sandbox.folder / "profile.json").exits.items():
        expected[key[5]] += count
    assert by_tier == expected and "no site" in notes(report, "exits")


def test_a_library_that_binds_its_own_functions_is_watched(sandbox, embedder):
    """Turns the library's import of JSC::initialize into what -Bsymbolic-functions makes."""
    library = library_of(embedder)
    relocations = subprocess.check_output(["readelf", "-rW", library], text=True)
    relative = int(re.search(r"^\w+ +(\w+) R_\w+_RELATIVE", relocations, re.MULTILINE)[1], 16)
    found = re.search(r"^(\w+) +(\w+) R_\w+ +(\w+) _ZN3JSC10initializeEv", relocations, re.M)
    if found:
        place, kind, target = (int(field, 16) for field in found.groups())
        altered_copy(library, sandbox.folder, struct.pack("3Q", place, kind, 0),
                     struct.pack("3Q", place, relative, target))
    report, output = watch(sandbox, stock(embedder, FEW_EXITS, JSC_useConcurrentJIT=0,
                                          LD_LIBRARY_PATH=sandbox.folder))
    assert output == "42\n" and code_bytes(report) > 0
    assert "op_get_by_id" in {row["opcode"] for row in report["tables"]["exits"]}


# ---- Findings ------------------------------------------------------------------------------------

def test_a_function_whose_argument_types_keep_changing_is_a_finding(sandbox):
    report, _ = watch(sandbox, stock("jsc", IN_STEP, SCRIPTS / "changing_types.js"))
    assert {finding["id"] for finding in report["findings"]} == {"changing-types"}
    (finding,) = (finding for finding in report["findings"] if "price#" in finding["message"])
    assert "one type" in finding["advice"]


def test_a_steady_program_raises_no_finding(sandbox):
    report, _ = watch(sandbox, stock("jsc", SCRIPTS / "steady.js"), "--interval", "50ms")
    assert by_name(report, "compilations", "count")["DFG"] > 0
    assert report["findings"] == []

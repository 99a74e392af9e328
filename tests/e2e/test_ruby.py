"""The Ruby adapter's numbers, against Ruby's own in the same process, and its modes."""
import re

import pytest

from probing import Probe, needs_perf, total
from ruby.rubies import (ADAPTER, COUNTING, EACH_JIT_COUNTING, ENV, NEWEST, OLDEST_AND_NEWEST,
                         PROGRAMS, STOCK, WITH_JIT, WITH_YJIT, YJIT_STATS, ZJIT, ZJIT_STATS,
                         counters, each, exits, findings, notes, own_stats, run, run_exact, since,
                         start, without_symbols)
from support import by_name, wait_for

WORK = "require 'workload'; mixed_work; save_stats"
COUNTS = ["--cpu=0", "--duration=50ms"]
LISTING_METHODS = [ruby for ruby in YJIT_STATS if ruby.release >= (3, 4)]
STATE = "puts RubyVM::YJIT.enabled?, RubyVM::YJIT.stats_enabled?"
OPTIONS = "; puts ENV['RUBYOPT'], ENV.keys.grep(/YJIT/)"

# These go on growing while the interpreter saves the statistics and finishes the program.
RUNNING = {"vm_insns_count", "total_insns_count", "yjit_active_ns"}

INTERRUPTIBLE = re.compile("interrupt|^exit_(branch|jump|leave|opt_|.*send)")

# What to put before a row's name to get Ruby's key.
PREFIXES = {"exit_reasons": ["", "exit_"], "fallback_reasons": ["", "send_fallback_"],
            "invalidations": ["invalidate_"], "compile_errors": ["compile_error_"],
            "cfunc_calls": ["ccall_"], "not_inlined_cfuncs": ["not_inlined_cfuncs_"],
            "not_annotated_cfuncs": ["not_annotated_cfuncs_"]}
CODE = {"inline": "inline_code_size", "outlined": "outlined_code_size",
        "code region": "code_region_bytes"}


def by_rubys_keys(report):
    shown = counters(report)
    shown.update({CODE[name]: size for name, size in by_name(report, "code", "bytes").items()})
    shown.update({f"{name}_time_ns": time
                  for name, time in by_name(report, "timers", "nanoseconds").items()})
    for table, prefixes in PREFIXES.items():
        for name, count in by_name(report, table, "count").items():
            shown.update({prefix + name: count for prefix in prefixes})
    prefix = "unhandled_yarv_insn_" if "ZJIT" in report["vm"] else "exit_"
    return {**shown, **{prefix + opcode: count for opcode, count in exits(report).items()}}


def assert_same(report, stats):
    shown = by_rubys_keys(report)
    exact = {key: value for key, value in stats.items()
             if type(value) is int and key not in RUNNING}
    if shown.get("jittop_exit_count"):  # A sample's own exits are shown apart.
        exact = {key: value for key, value in exact.items() if not INTERRUPTIBLE.search(key)}
    assert exact and {key: shown.get(key, 0) for key in exact} == exact
    for key in RUNNING & stats.keys():
        assert shown[key] >= 0.99 * stats[key]
    for key, top in stats.items():
        if isinstance(top, dict):
            listed = by_name(report, key, "count")
            assert sorted(filter(None, listed.values())) == sorted(filter(None, top.values()))
            assert all(listed[name] == count for name, count in top.items()
                       if count > min(top.values()))  # Ruby breaks a tie for last at random


def assert_exits_add_up(ruby, report, stats):
    assert exits(report)["once"] > 1900
    assert "from_branch_stub" not in exits(report)
    stubs = stats["exit_from_branch_stub"] if ruby.release == (3, 3) else 0
    shown = sum(row["count"] for row in report["tables"]["exits"])
    assert shown + stubs + counters(report)["jittop_exit_count"] == stats["side_exit_count"]
    overflow = "fixnum_add_overflow" if ruby in ZJIT_STATS else "opt_plus_overflow"
    assert by_name(report, "exit_reasons", "count")[overflow] > 900
    assert sum(by_name(report, "fallback_reasons", "count").values()) > 1000


def assert_ratios(shown, stats):
    assert shown["avg_len_in_yjit"] == pytest.approx(stats["avg_len_in_yjit"])
    assert shown["dynamic_send_ratio"] == pytest.approx(stats["num_send_dynamic"]
                                                        / shown["num_dispatch"])
    assert shown["num_dispatch"] >= stats["num_send"]
    if "ratio_in_yjit" in stats:
        assert 100 * shown["ratio_in_yjit"] == pytest.approx(stats["ratio_in_yjit"], rel=0.01)
    else:
        assert "ratio_in_yjit" not in shown


def assert_kinds_and_units(rows):
    expected = {"code_region_size": ("gauge", "bytes"), "context_data_bytes": ("gauge", "bytes"),
                "live_iseq_count": ("gauge", "count"), "freed_page_count": ("gauge", "count"),
                "object_shape_count": ("gauge", "count"), "max_inline_versions": ("peak", "count"),
                "yjit_active_ns": ("counter", "nanoseconds"), "num_send": ("counter", "count"),
                "dynamic_send_ratio": ("ratio", "percent")}
    assert {name: (rows[name]["kind"], rows[name]["unit"]) for name in expected} == expected
    assert "all_stats" not in rows and rows["code_gc_count"]["value"] == 0


@each(WITH_JIT + COUNTING)
def test_every_key_has_rubys_own_value_at_exit(sandbox, ruby):
    report = run(sandbox, ruby.command(WORK), "--interval", "10ms").reports[0]
    stats = own_stats(sandbox)
    assert report["complete"]
    assert_same(report, stats)
    if ruby in COUNTING:
        assert_exits_add_up(ruby, report, stats)
    if ruby in YJIT_STATS:
        assert_ratios(counters(report), stats)
    if ruby in LISTING_METHODS:
        assert_kinds_and_units(by_name(report, "counters"))


@each(COUNTING)
def test_a_late_viewer_gets_rubys_own_values_live_and_their_age_once_it_idles(sandbox, ruby):
    process = start(sandbox, ruby.command(WORK + "; puts; wait_for_file('idle'); gets"))
    stats = own_stats(sandbox)
    size = "code_region_bytes" if "code_region_bytes" in stats else "inline_code_size"

    def report_when(condition):
        return wait_for(lambda: condition(now := sandbox.report(process.pid, *COUNTS)) and now)
    assert_same(report_when(lambda now: by_rubys_keys(now)[size] == stats[size]
                            and "age" not in now), stats)
    if ruby in YJIT_STATS[-1:]:
        (sandbox.folder / "idle").touch()
        assert by_rubys_keys(report_when(lambda now: "age" in now))[size] == stats[size]


@pytest.mark.parametrize("ruby, has_symbols", [
    *[(ruby, True) for ruby in WITH_JIT], *[(ruby, False) for ruby in WITH_JIT[-2:]]], ids=str)
def test_a_ruby_that_never_answers_is_read_from_its_memory(sandbox, ruby, has_symbols):
    env = {} if has_symbols else without_symbols(sandbox, ruby)
    process = start(sandbox, ruby.command(WORK + "; puts; gets"), env=env)
    report, stats = sandbox.report(process.pid, *COUNTS), own_stats(sandbox)
    assert {CODE[name]: size for name, size in by_name(report, "code", "bytes").items()} == {
        key: stats[key] for key in CODE.values() if key in stats}
    if has_symbols and ruby in WITH_YJIT and ruby.release >= (3, 3):
        assert "age" not in report and not notes(report, "timers")
        for key in "compiled_iseq_count", "invalidation_count", "code_region_size":
            assert counters(report)[key] == stats[key] > 0
    elif ruby.release > (3, 1):
        assert "as Ruby starts, forks and ends" in notes(report, "counters")


@needs_perf
@each(WITH_YJIT[:1] + NEWEST)
def test_a_long_call_stays_in_compiled_code_while_it_is_watched(sandbox, ruby):
    program = """def work(left) = (left -= 1 while left > 0)
                 99.times { work(9) }; puts; $stdout.flush; work(2**61)"""
    process = start(sandbox, ruby.command(program), "--light")
    sandbox.report(process.pid, *COUNTS)
    rows = Probe(sandbox, process.pid).until_samples(50)
    assert total(rows, tier="YJIT") and not total(rows, tier="interpreter")


@each(STOCK)
def test_exact_turns_on_yjit_says_so_and_leaves_no_option_for_children(sandbox, ruby):
    result = run_exact(sandbox, ruby.command(STATE + OPTIONS))
    has_stats = ruby.release >= (3, 3)
    assert result.stdout.split() == ["true", str(has_stats).lower(), f"-r{ADAPTER}/jittop.rb"]
    report, = result.reports
    assert re.fullmatch(r"Ruby \d\.\d\.\d+ YJIT", report["vm"])
    assert "--exact turned on" in notes(report)
    assert ("stats mode" in notes(report)) == has_stats
    assert bool(notes(report, "exits")) != has_stats
    assert bool(re.match("Stats mode slows .* --exact", notes(report, "jittop.cpu"))) == has_stats


@each([ruby for ruby in STOCK if ruby.release < (3, 3)])
@pytest.mark.parametrize("option", ["--mjit", "--disable-yjit", "--disable=jit"])
def test_exact_keeps_the_users_choice_at_boot(sandbox, ruby, option):
    result = sandbox.run(ruby.plus(option).command("p RubyVM::YJIT.enabled?"), "--exact", env=ENV)
    assert result.stdout == "false\n"


BOOT = "100.times { |i| eval \"def booting = #{i}\"; 40.times { booting } }"


@each(since(3, 3)[-1:])
@pytest.mark.parametrize("call", ["RubyVM::YJIT.enable", "RubyVM::YJIT.send(:enable)"])
def test_what_precedes_a_programs_own_enable_is_not_shown(sandbox, ruby, call):
    program = f"{BOOT}; p {call}, {call}, RubyVM::YJIT.stats_enabled?"
    result = run_exact(sandbox, ruby.command(program))
    assert result.stdout.split() == ["true", "false", "true"]
    assert counters(result.reports[0])["invalidation_count"] == 0


@each(YJIT_STATS)
def test_a_yield_to_a_proc_is_at_most_all_of_the_calls(sandbox, ruby):
    program = """def each_up = (i = 0; (yield i; i += 1) while i < 1000)
                 block = proc { _1 }; 300.times { each_up(&block) }"""
    assert 0.9 < counters(run(sandbox, ruby.command(program)).reports[0])["dynamic_send_ratio"] <= 1


@each(EACH_JIT_COUNTING)
def test_the_exits_that_samples_cause_are_not_the_programs(sandbox, ruby):
    program = """require 'workload'; def spin = (i = 0; i += 1 while i < 20_000; fib(12))
                 spin until stats.any? { |key, count| key.end_with?('interrupted', 'interrupt') &&
                                                      count > 2 }"""
    report, = run(sandbox, ruby.command(program), "--interval", "10ms").reports
    assert counters(report)["jittop_exit_count"] > 0
    assert not [name for name, count in by_name(report, "exit_reasons", "count").items()
                if "interrupt" in name and count]


@each(LISTING_METHODS[-1:])
def test_most_called_methods_have_their_whole_path_and_line(sandbox, ruby):
    (sandbox.folder / "app.rb").write_text("\ndef hot(*) = 1.to_s\ndef go = hot\n999.times { go }")
    report, = run(sandbox, [ruby.path, *ruby.options, "./app.rb"]).reports
    places = {(row.get("function"), row.get("file"), row.get("line"))
              for row in report["tables"]["iseq_calls"]}
    assert ("hot", str(sandbox.folder / "app.rb"), 2) in places


@each(since(3, 3)[-1:])
@pytest.mark.parametrize("options, env, state", [
    (["--disable-yjit"], {}, "false"), (["--disable", "gems,YJIT"], {}, "false"),
    (["--yjit-disable"], {}, "false"), ([], {"RUBYOPT": "--disable=jit"}, "false"),
    ([], {"RUBY_YJIT_ENABLE": "0"}, "false"), ([], {"RUBY_YJIT_ENABLE": "1"}, "true"),
    (["--yjit"], {}, "true")], ids=str)
def test_exact_counts_exits_of_the_jit_that_the_user_chose(sandbox, ruby, options, env, state):
    result = run_exact(sandbox, ruby.plus(*options).command(STATE + OPTIONS), env=env)
    assert result.stdout.split()[0] == state
    assert "stats" not in result.stdout and "JITTOP" not in result.stdout
    assert ("off" in notes(result.reports[0], "exits")) == (state == "false")
    assert ("side_exit_count" in counters(result.reports[0])) == (state == "true")


@each(since(3, 3)[-1:])
def test_a_scripts_own_arguments_are_no_choice_of_jit(sandbox, ruby):
    command = ruby.command(STATE + " # --zjit", "--", "--disable-yjit", "")
    assert run_exact(sandbox, command).stdout.split() == ["true", "true"]


@each(ZJIT)
def test_zjit_stays_in_place_and_exact_counts_its_exits(sandbox, ruby):
    report, = run(sandbox, ruby.command("nil"), env={"RUBY_ZJIT_ENABLE": "1"}).reports
    assert report["vm"].endswith("ZJIT") and "jittop run --exact" in notes(report, "exits")
    report, = run_exact(sandbox, ruby.plus("--zjit").command(WORK)).reports
    assert report["vm"].endswith("ZJIT") and exits(report)["once"] > 1900
    assert run(sandbox, ruby.plus("-W0").command("p RubyVM::ZJIT.enable")).stdout == "true\n"


@each([ruby._replace(options=()) for ruby in OLDEST_AND_NEWEST])
def test_run_and_a_plain_require_change_no_setting(sandbox, ruby):
    result = run(sandbox, ruby.command(STATE))
    assert result.stdout.split() == ["false", "false"]
    assert "--yjit" in notes(result.reports[0], "code")
    assert result.reports[0]["tables"]["code"] == []

    program = f"require 'jittop'; {STATE}; $stdout.flush; gets"
    process = sandbox.spawn(ruby.plus(f"-I{ADAPTER}").command(program), env=ENV)
    assert [process.stdout.readline() for _ in range(2)] == ["false\n"] * 2
    assert "off" in notes(sandbox.report(process.pid, *COUNTS))


@each(STOCK[-1:])
def test_a_ruby_without_a_jit_says_so(sandbox, ruby):
    hide = sandbox.folder / "hide.rb"
    hide.write_text("(RubyVM.constants & %i[YJIT ZJIT]).each { RubyVM.send(:remove_const, _1) }")
    report, = run(sandbox, ruby.plus(f"-r{hide}").command("nil"), "--light").reports
    assert "built without YJIT" in notes(report)


@each(since(3, 3))
def test_a_jit_that_the_application_turns_on_later_appears(sandbox, ruby):
    command = ruby.command("RubyVM::YJIT.enable(stats: :quiet);" + WORK)
    report = run(sandbox, command).reports[0]
    assert_same(report, own_stats(sandbox))
    assert notes(report) == notes(report, "code") == notes(report, "exits") == ""


@each(COUNTING)
def test_totals_start_again_at_a_reset_which_hides_no_exit_from_rates(sandbox, ruby):
    program = """require 'workload'; 100.times { exits_once('a') }
                 60.times { JIT.reset_stats!; 1000.times { exits_once('a') } }; save_stats"""
    report, = run(sandbox, ruby.command(program), "--interval", "10s").reports
    assert exits(report)["once"] == 1000
    assert counters(report)["side_exit_count"] == own_stats(sandbox)["side_exit_count"]
    assert re.search(r"\b60,0\d\d ", findings(report)["exit-storm"]["message"])


@each(COUNTING)
def test_sampled_exits_name_their_file_and_line(sandbox, ruby):
    jit = "zjit" if ruby in ZJIT_STATS else "yjit"
    ruby = ruby.plus(f"--{jit}-trace-exits-sample-rate=101")
    program = "require 'workload'; 10_200.times { exits_once('a') }"
    report, = sandbox.run(ruby.command(program), "--interval", "10ms", env=ENV).reports
    lines = (PROGRAMS / "workload.rb").read_text().splitlines()
    line = f"{lines.index('def exits_once(text)') + 1}+"
    if jit == "yjit" and ruby.release >= (4, 0):
        line = next(number for number, text in enumerate(lines, 1) if text.endswith("/o)"))
    samples = by_name(report, "exit_locations", "count")
    assert samples[f"ruby/workload.rb:{line} once in Object#exits_once"] in (99, 100)
    row = max(report["tables"]["exit_locations"], key=lambda row: row["count"])
    assert (row["opcode"], row["file"], row["line"]) == (
        "once", str(PROGRAMS / "workload.rb"), int(str(line).rstrip("+")))


@each(LISTING_METHODS)
def test_a_hot_method_with_a_name_outside_ascii_loses_no_count(sandbox, ruby):
    program = """require 'workload'; def café() = exits_once('a')
                 100.times { café }; JIT.reset_stats!; 9000.times { café }"""
    report, = run(sandbox, ruby.command(program), "--interval", "10ms").reports
    assert exits(report)["once"] == 9000
    if ruby.release == (3, 4):
        assert "not ASCII" in notes(report, "iseq_calls")
    else:
        assert any(name.startswith("café@") for name in by_name(report, "iseq_calls"))

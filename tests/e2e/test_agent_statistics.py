"""Every kind of statistic, from the call in the host to the number in a report."""
import errno
import time

import pytest

import profiles
from scripted_host import (AS_COUNTERS, AS_EXITS, AS_GAUGES, AS_HISTOGRAM, AS_OPCODES, AS_PEAKS,
                           AS_TALLY, BYTES, HAS_BYTECODE, HAS_ID, NO_WATCHPOINT, PERCENT,
                           WATCHPOINT, ScriptedHost)
from support import BUILD, by_name, wait_for


def counters(host):
    return by_name(host.report(), "counters", "value")


def test_an_empty_report_has_the_four_fixed_tables(host):
    report = host.report()
    assert (report["format"], report["pid"], report["vm"]) == (1, host.pid, "Test VM")
    assert report["findings"] == []
    for table in ("counters", "code", "exits", "opcodes"):
        assert report["tables"][table] == []


def test_look_ups_work_before_the_start_and_share_rows_by_name(sandbox):
    host = ScriptedHost(sandbox, start=False)
    host("add", 2, "counter", "blocks")
    host("start", "Test VM")
    host("start", "Another name")
    host("add", 3, "counter", "blocks")
    assert (counters(host), host.report()["vm"]) == ({"blocks": 5}, "Test VM")


def test_values_are_exact_to_64_bits(host):
    host("add", 2**64 - 1, "tally", "big", "a")
    host("add", 2**64 - 2, "tally", "big", "b")
    host("set", 2**63, "gauge", "lowest")
    assert by_name(host.report(), "big", "count") == {"a": 2**64 - 1, "b": 2**64 - 2}
    assert counters(host) == {"lowest": -2**63}


def test_the_published_profiles_give_the_published_figures(sandbox, host):
    profiles.feed(host)
    assert profiles.are_shown(sandbox.jittop("report", host.pid).stdout)
    assert {name: (row["bytes"], row["count"], row.get("average"))
            for name, row in by_name(host.report(), "code").items()} == {
                name: figures[:3] for name, figures in profiles.PROFILES.items()}


def test_live_size_is_absent_until_code_is_freed(host):
    host("code_add", "DFG", 100, 3)
    assert "live" not in by_name(host.report(), "code")["DFG"]
    host("code_free", "DFG", 100)
    host("set", 4096, "code", "inline")
    assert host.report()["tables"]["code"] == [
        {"name": "inline", "bytes": 4096, "live": 4096},
        {"name": "DFG", "bytes": 300, "count": 3, "live": 200, "average": 100}]


def test_a_reset_leaves_gauges_peaks_and_live_code_alone(host):
    host("add", 10, "counter", "events")
    host("set", 7, "gauge", "level")
    host("raise", 9, "peak", "most")
    host("code_add", "DFG", 100, 2)
    host("code_free", "DFG", 100)
    host("reset")
    host("add", 1, "counter", "events")
    host("raise", 3, "peak", "most")
    host("code_add", "DFG", 30)
    assert counters(host) == {"events": 1, "level": 7, "most": 9}
    assert by_name(host.report(), "code")["DFG"] == {
        "name": "DFG", "bytes": 30, "count": 1, "live": 130, "average": 30}


def test_a_counter_that_falls_after_a_reset_shows_its_new_value(host):
    host("set", 100, "counter", "events")
    host("reset")
    host("set", 30, "counter", "events")
    assert counters(host) == {"events": 30}
    host("set", 150, "counter", "events")
    assert counters(host) == {"events": 150}


def test_a_site_has_the_labels_that_it_was_given(host):
    host("add", 9, "exit", "op_add", "Overflow", "g:1 <- f:3", "f", "DFG", 0, 0, 0xbeef,
         HAS_BYTECODE | HAS_ID | WATCHPOINT)
    host("add", 2, "exit", None, "BadType", None, None, None, 0, 5, 0, NO_WATCHPOINT)
    host("add", 1, "exit")
    assert host.report()["tables"]["exits"] == [
        {"opcode": "op_add", "reason": "Overflow", "origin": "g:1 <- f:3", "function": "f",
         "tier": "DFG", "bytecode": 0, "id": 0, "address": "0xbeef", "watchpoint": True,
         "count": 9},
        {"reason": "BadType", "id": 5, "watchpoint": False, "count": 2},
        {"count": 1}]


@pytest.mark.parametrize("how, table, label, value", [
    (AS_COUNTERS, "counters", "name", "value"), (AS_OPCODES, "opcodes", "name", "count"),
    (AS_EXITS, "exits", "opcode", "count"), (AS_TALLY, "own", "name", "count")])
def test_bound_memory_is_read_in_place_and_its_counts_outlive_it(host, how, table, label, value):
    for _ in range(2):
        host("bind", how, 8, "own", "A", None, "B", "A")
    for slot, amount in enumerate((1, 20, 300, 4000)):
        host("bump", slot, amount)
    host("unbind")
    assert {row[label]: row[value] for row in host.report()["tables"][table]} == {
        "A": 4001, "B": 300}


def test_of_bound_peaks_with_one_name_the_highest_counts(host):
    host("bind", AS_PEAKS, 8, None, "deepest", "deepest")
    for slot, amount, highest in ((0, 5, 5), (1, 7, 7), (0, 1, 7), (0, 3, 9)):
        host("bump", slot, amount)
        assert counters(host) == {"deepest": highest}


def test_binding_again_after_a_restart_counts_nothing_twice(host):
    for amount in (100, 5):
        host("start", "Test VM")
        host("bind", AS_COUNTERS, 8, None, "events")
        host("bind", AS_GAUGES, 4, None, None, "level")
        host("bump", 0, amount)
        host("bump", 1, amount)
        host("stop")
    host("start", "Test VM")
    assert counters(host) == {"events": 105, "level": 105}


def test_a_binding_that_makes_no_sense_is_refused(host):
    assert host.ask("bind", AS_COUNTERS, 2, None, "A") == -errno.EINVAL
    assert host.ask("bind", AS_TALLY, 8, None, "A") == -errno.EINVAL
    assert host.ask("bind", 99, 8, None, "A") == -errno.EINVAL


def test_32_bit_counters_wrap_and_32_bit_gauges_are_signed(host):
    host("bind", AS_COUNTERS, 4, None, "wraps")
    host("bind", AS_GAUGES, 4, None, None, "level")
    host("bump", 1, 2**32 - 5)
    for laps in range(1, 4):
        host("bump", 0, 3 * 10**9)
        assert counters(host) == {"wraps": laps * 3 * 10**9, "level": -5}


def test_a_32_bit_counter_is_followed_while_nobody_watches(host):
    def sleeps():
        """Of the agent's server, which sleeps once between two looks."""
        task = next(path for path in host.threads() if (path / "comm").read_text() == "jittop\n")
        return int((task / "status").read_text().split("\nvoluntary_ctxt_switches:")[1].split()[0])

    host("bind", AS_COUNTERS, 4, None, "wraps")
    host("bump", 0, 3 * 10**9)
    before = sleeps()
    wait_for(lambda: sleeps() >= before + 2)
    host("bump", 0, 3 * 10**9)
    assert counters(host) == {"wraps": 6 * 10**9}


def test_a_histogram_is_in_numeric_order(host):
    for bucket, amount in ((10, 1), (2, 5), (-1, 3)):
        host("add", amount, "bucket", "versions", bucket)
    host("bind", AS_HISTOGRAM, 8, "bound")
    host("bump", 3, 7)
    report = host.report()
    assert list(by_name(report, "versions", "count").items()) == [("-1", 3), ("2", 5), ("10", 1)]
    assert by_name(report, "bound", "count") == {"0": 0, "1": 0, "2": 0, "3": 7}


def test_a_tally_cannot_take_a_built_in_name(host):
    for table in ("code", "jittop.future"):
        host("add", 1, "tally", table, "key")
    tables = host.report()["tables"]
    assert tables["code"] == []
    assert tables["user.code"] == tables["user.jittop.future"] == [{"name": "key", "count": 1}]


def test_a_running_timer_counts_its_open_interval(host):
    def elapsed():
        return by_name(host.report(), "timers", "nanoseconds")["execute"]

    before = time.monotonic_ns()
    host("run", 1, "timer", "execute")
    started = time.monotonic_ns()
    least = time.monotonic_ns() - started
    first, second = elapsed(), elapsed()
    host("run", 0, "timer", "execute")
    assert least < first < second <= elapsed() <= time.monotonic_ns() - before
    assert elapsed() == elapsed()


def test_a_nested_timer_stays_out_of_the_total(sandbox, host):
    host("add", 3 * 10**9, "timer", "execute")
    host("add", 2 * 10**9, "timer", "gc", "execute")
    host("add", 10**9, "timer", "compile")
    text = " ".join(sandbox.jittop("report", host.pid).stdout.split())
    assert "gc (in execute) 2.00 s" in text
    assert "Total 4.00 s" in text


def test_a_ratio_is_absent_until_it_is_defined(sandbox, host):
    host("ratio", "hit rate", "hits", "tries")
    host("describe", "counters", "hit rate", PERCENT)
    host("describe", "counters", "tries", BYTES)
    host("add", 0, "counter", "hits")
    host("add", 0, "counter", "tries")
    assert counters(host)["hit rate"] is None
    host("add", 512, "counter", "hits")
    host("add", 2048, "counter", "tries")
    assert counters(host)["hit rate"] == 0.25
    text = " ".join(sandbox.jittop("report", host.pid).stdout.split())
    assert "hit rate 25.0%" in text and "tries 2.00 KB" in text


def test_threads_lose_no_count(host):
    for _ in range(3):
        host("threads", 200_000, "counter", "parts")
    assert counters(host) == {"parts": 2_400_000, "atomic": 2_400_000}
    assert by_name(host.report(), "code", "count") == {"threads": 24_000}


def test_generated_machine_code_increments_a_cell_by_its_address(host):
    host("machine", 1000, "exit", "op_add")
    assert host.report()["tables"]["exits"] == [{"opcode": "op_add", "count": 1000}]


def test_a_callback_runs_for_each_sample_and_not_otherwise(host):
    host("on_sample")
    assert [counters(host)["callbacks"] for _ in range(3)] == [1, 2, 3]


def test_a_callback_that_hangs_holds_up_neither_a_report_nor_the_exit(host):
    host("on_sample")
    host("hang", 1)
    assert counters(host) == {"callbacks": 0}
    host.finish()


def test_a_note_can_be_replaced_and_taken_back(host):
    host("note", "exits", "first")
    host("note", "exits", "second")
    host("note", None, "general")
    assert host.report()["notes"] == [{"table": "exits", "text": "second"}, {"text": "general"}]
    host("note", "exits", None)
    assert host.report()["notes"] == [{"text": "general"}]


def test_the_process_table_agrees_with_the_kernel(host):
    host("many", 50_000, 1, "table")
    usage = by_name(host.report(), "process", "value")
    fields = open(f"/proc/{host.pid}/stat").read().split(")")[1].split()
    assert 0 < usage["page_reclaims"] <= int(fields[7])
    assert usage["page_faults"] == int(fields[9])
    assert 50_000 * 40 < usage["memory"] <= usage["peak_memory"]
    assert usage["voluntary_context_switches"] > 0 and "involuntary_context_switches" in usage


def test_the_example_vm_counts_what_its_program_does(sandbox):
    result = sandbox.run([BUILD / "bin" / "toyvm", 1000])
    report, = result.reports
    # A round adds 100 squares, each weighed with 2, or in a fifth of these rounds with 0.5.
    assert float(result.stdout) == sum(i * i for i in range(100)) * (800 * 2 + 200 * 0.5)
    assert by_name(report, "calls", "count") == {"weigh": 100_000, "sum": 1000}
    assert by_name(report, "opcodes", "count")["MUL"] == 200_000
    assert by_name(report, "code")["specialised"]["count"] == by_name(
        report, "counters", "value")["compilations"]
    assert report["tables"]["exits"][0]["origin"] == "weigh+4"

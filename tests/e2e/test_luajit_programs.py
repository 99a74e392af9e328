"""The recipes of docs/luajit.md, on the real nginx and Neovim."""
import json
import os
import pwd
import re
import shutil
import signal
import socket
from pathlib import Path

import pytest

from luajit.vms import ADAPTER, ENV, OPENRESTY, PROGRAMS, line_number, started, watch
from probing import Probe, chain, needs_perf
from slow_programs import attach, cpu_seconds
from spinners import children
from support import JITTOP, wait_for

NGINX = OPENRESTY / "usr" / "sbin" / "nginx"
CLOSURE = line_number("auth.lua", "the closure")
FAULT = ("auth.lua", CLOSURE, "NYI: bytecode FNEW")
needs_nginx = pytest.mark.skipif(not NGINX.exists(), reason="\"./dev test\" has not unpacked nginx")
needs_neovim = pytest.mark.skipif(not shutil.which("nvim"), reason="neovim is not installed")
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root's workers change their user")

CONFIGURATION = """
load_module {root}/usr/lib/nginx/modules/ndk_http_module.so;
load_module {root}/usr/lib/nginx/modules/ngx_http_lua_module.so;
daemon off; worker_processes 2; pid nginx.pid; error_log error.log; user nobody nogroup; {main}
events {{}}
http {{
    access_log off; client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .;
    uwsgi_temp_path .; scgi_temp_path .;
    lua_package_path "{folder}/?.lua;{root}/usr/share/lua/5.1/?.lua;;";
    lua_package_cpath "{adapter}/?.so";
    {http}
    server {{
        listen unix:{folder}/http;
        location / {{ content_by_lua_block {{ require("auth")("x") ngx.say(ngx.worker.pid()) }} }}
    }}
}}"""

# Timers keep both workers busy, which requests would not.
BUSY = """init_worker_by_lua_block {
    ngx.timer.every(0.02, function() require("auth")("x") end) }"""
REQUIRED = 'init_by_lua_block { require("jittop") }'


class Nginx:
    def __init__(self, sandbox, http, main=""):
        self.folder = sandbox.folder / "nginx"
        self.folder.mkdir()
        sandbox.folder.chmod(0o755)
        shutil.copy(PROGRAMS / "auth.lua", self.folder)
        (self.folder / "nginx.conf").write_text(CONFIGURATION.format(
            root=OPENRESTY, folder=self.folder, adapter=ADAPTER, http=http, main=main))
        libraries, = OPENRESTY.glob("usr/lib/*-linux-*")
        command = [NGINX, "-p", self.folder, "-e", "error.log", "-c", "nginx.conf"]
        self.master = sandbox.spawn(command, {**ENV, "LD_LIBRARY_PATH": str(libraries)})
        self.workers = set()
        self.await_new_workers()

    def await_new_workers(self):
        def new_workers():
            assert self.master.poll() is None, self.log()
            now = set(children(self.master.pid))
            return len(now) == 2 and not now & self.workers and now
        self.workers = wait_for(new_workers, self.log)

    def log(self):
        return (self.folder / "error.log").read_text()

    def reload(self):
        self.master.send_signal(signal.SIGHUP)
        self.await_new_workers()

    def request(self):
        """Returns the pid of the worker that answered."""
        with socket.socket(socket.AF_UNIX) as client:
            client.connect(str(self.folder / "http"))
            client.sendall(b"GET / HTTP/1.0\r\n\r\n")
            return int(client.makefile().read().split()[-1])

    def stop(self):
        self.master.terminate()
        self.master.wait()


def reports(sandbox, *arguments):
    lines = sandbox.jittop("report", "--format=json", *arguments).stdout.splitlines()
    return {report["pid"]: report for report in map(json.loads, lines)}


@needs_nginx
@needs_perf
def test_nginxs_workers_are_summed_and_followed_through_a_reload(sandbox, terminal):
    nginx = Nginx(sandbox, BUSY)
    terminal.open([JITTOP, "--interval", "200ms", nginx.master.pid])
    terminal.wait_for("nginx, 2 workers", f"auth.lua:{CLOSURE} makes a closure", "root trace")

    (nginx.folder / "auth.lua").write_text("\n" * 20 + (PROGRAMS / "auth.lua").read_text())
    nginx.reload()
    terminal.wait_for("nginx, 2 workers", f"auth.lua:{CLOSURE + 20} makes a closure")
    terminal.press("q")

    each = reports(sandbox, "--duration=300ms", nginx.master.pid)
    assert set(each) == {nginx.master.pid, *nginx.workers}
    assert all(str(nginx.folder / "auth.lua") in {row.get("file") for row in
                                                  each[pid]["tables"]["jittop.cpu"]}
               for pid in nginx.workers)
    assert nginx.request() in nginx.workers


def aborts_in(report):
    return [(Path(row["file"]).name, row["line"], row["reason"])
            for row in report["tables"]["abort sites"]]


@needs_nginx
@needs_root
def test_a_worker_that_has_dropped_root_counts_what_the_master_required(sandbox):
    nginx = Nginx(sandbox, REQUIRED)
    for _ in "before a reload", "after it":
        worker = nginx.request()
        assert sandbox.execute(["ps", "-o", "user=", worker]).stdout == "nobody\n"
        assert FAULT in aborts_in(sandbox.report(worker, "--cpu=0"))
        nginx.reload()
    nginx.stop()
    assert "jittop" not in nginx.log()


@needs_nginx
@needs_root
def test_a_worker_that_cannot_use_roots_folder_logs_a_cure_that_works(sandbox):
    nginx = Nginx(sandbox, REQUIRED, main="env JITTOP_DIR;")
    worker = nginx.request()
    user = pwd.getpwnam("nobody").pw_uid
    assert re.search(f"jittop: process {worker}: cannot listen .* belongs to user 0, and this "
                     f"process runs as user {user}", nginx.log())

    assert sandbox.execute(re.search('"(chown .*?)"', nginx.log())[1].split()).returncode == 0
    nginx.reload()
    assert FAULT in aborts_in(sandbox.report(nginx.request(), "--cpu=0"))


NVIM = ["nvim", "--clean", "--headless"]
PLUGIN = f'lua auth = dofile("{PROGRAMS}/auth.lua")'


@needs_perf
@needs_neovim
def test_a_slow_plugin_of_neovim_is_named(sandbox):
    timer = 'vim.loop.new_timer():start(0, 1, vim.schedule_wrap(function() auth("x") end))'
    report, _ = attach(sandbox, [*NVIM, "-c", f'{PLUGIN} {timer} io.write("\\n") io.flush()'])
    first = report["findings"][0]
    assert (first["id"], first["file"], first["line"]) == (
        "blacklisted-loop", str(PROGRAMS / "auth.lua"), CLOSURE)
    assert report["vm"] == "LuaJIT 2.1" and first["share"] > 0.4


@needs_perf
@needs_neovim
@pytest.mark.parametrize("call, kind", [('vim.fn.system("sleep 60")', "child"),
                                        ("vim.wait(60000)", "sleep"), ("", "idle")])
def test_neovim_waits_within_a_plugin_or_for_its_user(sandbox, call, kind):
    plugin = sandbox.folder / "plugin.lua"
    plugin.write_text(f'local function format()\n io.write("\\n") io.flush() {call}\nend format()')
    probe = Probe(sandbox, started(sandbox, [*NVIM, "-c", f"luafile {plugin}"]).pid)
    probe.until(lambda: any(row["threads"] and row.get("kind") == kind and
                            ("format" in chain(row)) == bool(call) and None not in chain(row)
                            for row in probe.table("jittop.dump")))


def first_stall(sandbox, pid):
    """The innermost function of own code in the first stall that is as long as a spike."""
    probe = Probe(sandbox, pid, interval=20)
    row, *_ = probe.until(lambda: [row for row in probe.table("jittop.stalls")
                                   if row["longest"] >= 200e6 and chain(row)])
    frame = next(frame for frame in row["stack"] if frame.own)
    return Path(frame.file).name, frame.name


SPIKE = """local function spike() local ends = os.clock() + 0.25
    repeat %s until os.clock() > ends end"""


@needs_perf
@needs_neovim
def test_a_plugin_stalls_neovim_though_its_calls_poll_the_event_loop(sandbox):
    plugin = sandbox.folder / "plugin.lua"
    plugin.write_text(SPIKE % 'vim.api.nvim_buf_set_lines(0, 0, -1, false, { "a", "b" })' + """
        local function again() vim.defer_fn(function() spike() again() end, 300) end
        again() io.write("\\n") io.flush()""")
    host = started(sandbox, [*NVIM, "-c", f"luafile {plugin}"])
    assert first_stall(sandbox, host.pid) == ("plugin.lua", "spike")


@needs_nginx
@needs_perf
def test_a_long_turn_in_nginx_is_a_stall(sandbox):
    (sandbox.folder / "timer.lua").write_text(SPIKE % "for _ = 1, 1e5 do end" + """
        local function again() ngx.timer.at(0.1, function() spike() again() end) end
        if ngx.worker.id() == 0 then again() end""")
    nginx = Nginx(sandbox, f"init_worker_by_lua_file {sandbox.folder}/timer.lua;")
    busy = wait_for(lambda: next((pid for pid in nginx.workers if cpu_seconds(pid) > 0.05), None))
    assert first_stall(sandbox, busy) == ("timer.lua", "spike")


@needs_nginx
@needs_perf
def test_a_blocking_call_in_nginx_is_a_finding_and_a_quiet_worker_is_idle(sandbox):
    nginx = Nginx(sandbox, """init_worker_by_lua_block { if ngx.worker.id() == 0 then
        ngx.timer.every(0.02, function() os.execute("sleep 0.05") end) end }""")

    def findings():
        each = reports(sandbox, "--duration=1500ms", nginx.master.pid)
        kinds = sorted(sorted({row["kind"] for row in each[pid]["waits"]} - {"cpu"})
                       for pid in nginx.workers)
        assert kinds[1] == ["idle"] and "child" in kinds[0]
        return [finding for pid in nginx.workers for finding in each[pid]["findings"]]
    finding = next(each for each in wait_for(findings) if each["id"] == "blocked-event-loop")
    assert "init_worker_by_lua" in finding["file"] and finding["line"] == 2


@needs_neovim
def test_neovim_counts_aborts_once_it_requires_the_module(sandbox):
    command = [*NVIM, "--cmd", 'lua require("jittop")', "-c", PLUGIN + ' auth("x")', "-c", "quit"]
    assert FAULT in aborts_in(watch(sandbox, command).report)

"""The formats for other profilers, read by those, and the profiles that `serve` offers."""
import re
import shutil
import sys
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from isolation import isolated
from probing import needs_perf
from screens import shows
from spinners import needs_luajit, obey, start_spinner
from support import JITTOP
from test_documents import CHECKOUT, MAIN, PRICE, shop
from users import ALICE, BOB, as_user, needs_root
from wire import Profile, save

FLAMEGRAPH = Path("/usr/share/perl5/Devel/NYTProf/flamegraph.pl")
needs_pprof = pytest.mark.skipif(not shutil.which("go"), reason="golang-go is not installed")


def pprof(sandbox, *arguments):
    """Go ships Google's pprof as one of its tools."""
    result = sandbox.execute(["go", "tool", "pprof", *arguments])
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


@needs_pprof
def test_pprof_reads_time_with_callees_lines_and_waiting(sandbox):
    assert sandbox.jittop("report", "-o", "p.pb.gz", shop(sandbox, waiting=2)).returncode == 0
    top = pprof(sandbox, "-top", "-lines", "-unit=s", "p.pb.gz")
    assert "Type: cpu" in top and "Duration: 10s, Total samples = 10s" in top
    assert shows("5s 50.00% 50.00% 5s 50.00% Ajv.compile /ajv/core.js:88")(top)
    assert re.search(r" 5s 50.00% +checkout /app/shop.js:12", top)
    waiting = pprof(sandbox, "-top", "-unit=s", "-sample_index=waiting", "p.pb.gz")
    assert re.search(r" 20s +100% +checkout", waiting)


@needs_pprof
def test_pprof_reads_the_labels_of_several_processes(sandbox):
    first, second = Profile(pid=7), Profile(pid=8)
    first.run(3, [MAIN, PRICE._replace(tier="DFG")], thread="worker-*")
    second.run(1, [MAIN, CHECKOUT._replace(tier="LLInt")], "interpreted")
    for stream in (first, second):
        stream.sample(4)
    sandbox.jittop("report", "-o", "p.pprof", save(sandbox.folder / "r", first, second))
    tags = pprof(sandbox, "-tags", "p.pprof")
    for label in ("DFG", "compiled", "worker-*", "7"):
        assert f"(75.00%): {label}\n" in tags
    assert "(25.00%): LLInt\n" in tags


@pytest.mark.skipif(not FLAMEGRAPH.exists(), reason="libdevel-nytprof-perl is not installed")
def test_flamegraph_pl_draws_the_folded_format(sandbox):
    folded = sandbox.jittop("report", "--format=folded", shop(sandbox)).stdout
    result = sandbox.execute(["perl", FLAMEGRAPH], input=folded)
    shares = dict(re.findall(r"<title>(\w+) .*?([\d.]+)%\)</title>", result.stdout))
    assert result.stderr == ""
    assert [shares[name] for name in ("main", "checkout", "burst")] == ["100.00", "50.00", "10.00"]


def serve(sandbox, *flags):
    server = sandbox.spawn([JITTOP, "serve", "--listen=0", *flags])
    site = re.search("(http.*)/metrics", server.stderr.readline())[1]
    return server, f"{site}/debug/pprof/profile"


def fetch(url, **headers):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        return 200, opener.open(urllib.request.Request(url, headers=headers), timeout=60).read()
    except urllib.error.HTTPError as error:
        return error.code, error.read()


@needs_pprof
@needs_luajit
@needs_perf
@isolated
def test_serve_gives_the_time_of_the_seconds_that_were_asked_for(sandbox):
    vm = start_spinner(sandbox)
    _, url = serve(sandbox, "--cpu=499", "--interval=1h")
    for query, status in (("", 400), (f"pid={vm.pid}&seconds=-1", 400), ("pid=99999", 404),
                          (f"pid={vm.pid}&seconds=301", 400), (f"pid={vm.pid}x", 400)):
        assert fetch(f"{url}?{query}")[0] == status
    obey(vm, "spin(0.2)")
    status, idle = fetch(f"{url}?pid={vm.pid}&seconds=1")
    obey(vm, "spin(600)", waits=False)
    (sandbox.folder / "idle").write_bytes(idle)
    (sandbox.folder / "busy").write_bytes(fetch(f"{url}?pid={vm.pid}&seconds=1")[1])
    script = f"{sandbox.folder.name}.lua"
    assert script in pprof(sandbox, "-files", "-top", "busy").split("cum%")[1]
    assert status == 200 and script not in pprof(sandbox, "-files", "-top", "idle").split("cum%")[1]


@needs_luajit
@needs_perf
@isolated
def test_serve_refuses_too_many_profiles_and_answers_the_rest_when_the_process_ends(sandbox):
    vm = start_spinner(sandbox)
    server, url = serve(sandbox, "--cpu=99")
    with ThreadPoolExecutor(33) as pool:
        def ask(_):
            status, _ = fetch(f"{url}?pid={vm.pid}&seconds=300")
            vm.kill()
            return status
        assert sorted(pool.map(ask, range(33))) == [200] * 32 + [429]
    server.terminate()
    assert server.wait() == 0


@needs_root
@isolated
def test_serve_gives_stacks_only_to_who_could_read_them(sandbox):
    """A process without a JIT gives 404, which shows that the request was allowed."""
    def status_for(user, url):
        return int(sandbox.execute([*as_user(user), sys.executable, "-c", f"""import http.client
client = http.client.HTTPConnection({url.split("/")[2]!r})
client.request("GET", "/debug/pprof/profile?pid={owned.pid}")
print(client.getresponse().status)"""], cwd="/").stdout)

    owned = sandbox.spawn([*as_user(ALICE), "sh", "-c", "echo; read x"])
    owned.stdout.readline()
    _, url = serve(sandbox, "--cpu=99")
    assert [status_for(user, url) for user in (ALICE, BOB, 0)] == [404, 403, 404]
    assert fetch(f"{url}?pid={owned.pid}", Host="site.example")[0] == 403
    assert status_for(BOB, serve(sandbox, "--cpu=99", "--share-profiles")[1]) == 404

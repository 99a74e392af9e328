"""What users get: the installed tree, the packages, the README's program and the demo."""
import json
import os
import re
import shlex
import shutil

import pytest

from isolation import isolated
from spinners import start_spinner
from support import BUILD, JITTOP, LIBDIR, SOURCE, by_name, cached, has_ended, wait_for

EXPORTED = """add_rule_sized add_table_sized bind_opcodes bind_sized bucket cell code_add code_free
    code_gauge code_set complete counter describe exit_counter_sized gauge lower_bound
    name_code_sized note note_distortion on_sample peak ranking ratio recompilations reset start
    stop tally thread_cell timer timer_start timer_stop unbind""".split()
PROGRAM = re.search(r"```c\n(.*?)```", (SOURCE / "README.md").read_text(), re.S)[1]
HOT_LOOP = ["luajit", "-e", "local n = 0 for i = 1, 1e5 do n = n + i end"]
LIB = cached("CMAKE_INSTALL_LIBDIR")
# The demo is given the suite's own build as it is, which spares compiling everything again.
DEMO_BUILD = {"BUILD": str(BUILD), "CMAKE_OPTIONS": "-DBUILD_TESTING=ON"}


def succeeds(sandbox, *command, **options):
    result = sandbox.execute(command, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def report_of(sandbox, jittop, *command):
    succeeds(sandbox, jittop, "run", "--format=json", "--output=report", "--", *command)
    return json.loads((sandbox.folder / "report").read_text())


def assert_attaches(sandbox, jittop):
    vm = start_spinner(sandbox)
    report = succeeds(sandbox, jittop, "report", "--format=json", "--duration=10ms", vm.pid)
    assert json.loads(report)["tables"]["code"][0]["bytes"] > 0


def assert_is_readme_program(sandbox, program):
    assert by_name(report_of(sandbox, JITTOP, program), "code", "bytes") == {"baseline": 4096}


@pytest.fixture
def prefix(sandbox):
    succeeds(sandbox, "cmake", "--install", BUILD, "--prefix", sandbox.folder / "first")
    (sandbox.folder / "main.c").write_text(PROGRAM.replace("sleep(60)", "sleep(0)"))
    return (sandbox.folder / "first").rename(sandbox.folder / "moved")


@pytest.mark.parametrize("library, flag", [("libjittop.so", "-D"), ("libjittop.a", "-g")])
def test_only_the_public_functions_are_exported(sandbox, library, flag):
    symbols = re.findall(r"^\w+ \w (\S+)", succeeds(
        sandbox, "nm", flag, "--defined-only", LIBDIR / library), re.M)
    assert sorted(symbols) == sorted(f"jittop_{name}" for name in EXPORTED)


def test_the_library_needs_only_libc_libuv_and_msgpack(sandbox):
    dynamic = succeeds(sandbox, "readelf", "-d", LIBDIR / "libjittop.so")
    assert {name.replace("-", "") for name in re.findall(r"NEEDED.*\[lib(.*?)\.so", dynamic)} == {
        "c", "uv", "msgpackc"}
    assert "NODELETE" in dynamic and "[libjittop.so.1]" in dynamic


def test_the_readme_program_builds_with_pkg_config(sandbox, prefix):
    assert PROGRAM.count("\n") < 20
    flags = succeeds(sandbox, "pkg-config", "--cflags", "--libs", "jittop",
                     env={"PKG_CONFIG_PATH": f"{prefix}/{LIB}/pkgconfig"})
    succeeds(sandbox, "cc", "-Wall", "-Wextra", "-Werror", "main.c", *shlex.split(flags))
    assert_is_readme_program(sandbox, "./a.out")


@pytest.mark.parametrize("compiler", ["cc -std=c99", "c++ -std=c++11 -x c++"])
@pytest.mark.parametrize("switch", ["-c", "-DJITTOP_DISABLE"])
def test_the_header_suits_c_and_cxx_and_can_be_compiled_out(sandbox, compiler, switch):
    (sandbox.folder / "use.c").write_text(
        '#include <jittop.h>\nint main(void) { jittop_add(jittop_counter("a"), 1); }\n')
    succeeds(sandbox, *compiler.split(), "-Wall", "-Wextra", "-Wpedantic", "-Wconversion",
             "-Werror", f"-I{SOURCE}/agent/include", switch, "use.c", "-o", "use")
    assert ("U jittop_counter\n" in succeeds(sandbox, "nm", "use")) == (switch == "-c")


def build_project(sandbox, text, *flags):
    (sandbox.folder / "CMakeLists.txt").write_text(
        f"cmake_minimum_required(VERSION 3.18)\nproject(user C)\n{text}\n" + "".join(
            f"add_executable({name}-user main.c)\n"
            f"target_link_libraries({name}-user jittop::{name})\n"
            for name in ("jittop", "static")))
    succeeds(sandbox, "cmake", "-S", ".", "-B", "build", *flags)
    succeeds(sandbox, "cmake", "--build", "build")
    assert_is_readme_program(sandbox, "build/jittop-user")
    assert_is_readme_program(sandbox, "build/static-user")


def test_the_cmake_package_gives_both_libraries(sandbox, prefix):
    build_project(sandbox, "find_package(jittop 1 REQUIRED)", f"-DCMAKE_PREFIX_PATH={prefix}")


def test_fetch_content_gives_the_library_without_curses(sandbox, prefix):
    copy = sandbox.folder / "repository"
    shutil.copytree(SOURCE, copy, ignore=shutil.ignore_patterns(".git", "build*"))
    git = ["git", "-C", copy, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for step in ("init -q -b main", "add .", "commit -qm copy"):
        succeeds(sandbox, *git, *step.split())
    build_project(sandbox, "include(FetchContent)\n"
                  f"FetchContent_Declare(jittop GIT_REPOSITORY file://{copy} GIT_TAG main)\n"
                  "FetchContent_MakeAvailable(jittop)")
    assert "ncurses" not in (sandbox.folder / "build" / "CMakeCache.txt").read_text()


@pytest.mark.parametrize("name", ["plain", "with space: and colon"])
def test_the_installed_tree_works_from_any_prefix(sandbox, prefix, name):
    prefix = prefix.rename(sandbox.folder / name)
    report = report_of(sandbox, prefix / "bin" / "jittop", *HOT_LOOP)
    assert report["vm"].startswith("LuaJIT") and report["tables"]["code"][0]["bytes"] > 0
    assert_attaches(sandbox, prefix / "bin" / "jittop")
    assert os.access(prefix / LIB / "jittop" / "witness", os.X_OK)
    for path in prefix.rglob("*.so*"):
        assert str(BUILD) not in succeeds(sandbox, "readelf", "-d", path)


def test_the_debian_package_does_the_main_job(sandbox):
    succeeds(sandbox, "cpack", "--config", BUILD / "CPackConfig.cmake", "-B", sandbox.folder)
    package, = sandbox.folder.glob("jittop_*.deb")
    depends = succeeds(sandbox, "dpkg-deb", "--field", package, "Depends")
    assert {"libuv1", "libdw1", "zlib1g", "libprotobuf-c1"} <= set(
        re.findall(r"[\w.+-]+", depends))
    succeeds(sandbox, "dpkg-deb", "--extract", package, "root")
    assert report_of(sandbox, "root/usr/bin/jittop", *HOT_LOOP)["tables"]["code"][0]["bytes"] > 0
    assert_attaches(sandbox, "root/usr/bin/jittop")


def test_the_manual_has_every_option_and_the_keys(sandbox, prefix):
    manual = sandbox.execute(["man", "--warnings", "-l", prefix / "share/man/man1/jittop.1"])
    assert manual.stderr == "" and "undo the reset" in manual.stdout
    for option in re.findall(r"--[a-z-]+", sandbox.jittop("--help").stdout):
        assert option in manual.stdout


@isolated
def test_bash_completes(sandbox, prefix, host):
    for typed, offered in [
            ("re", "record replay report"), ("run --l", "--light"), ("report --format = c", "csv"),
            ("diff --format ''", "html json markdown text"), ("replay ma", "main.c"),
            ("replay --source m", "moved"), ("record ''", str(host.pid))]:
        output = succeeds(sandbox, "bash", "-c", f"""
            source {prefix}/share/bash-completion/completions/jittop
            COMP_WORDS=({JITTOP} {typed}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
            _jittop; echo "${{COMPREPLY[@]}}" """)
        assert sorted(output.split()) == offered.split()


def test_a_build_without_tests_needs_none_of_their_packages(sandbox):
    succeeds(sandbox, "cmake", "-S", SOURCE, "-B", "build", "-DBUILD_TESTING=OFF")
    assert "cmocka" not in (sandbox.folder / "build" / "CMakeCache.txt").read_text()


def test_without_a_terminal_the_demo_prints_a_report(sandbox):
    assert "EXITING OPCODE" in succeeds(sandbox, SOURCE / "dev", "demo", env=DEMO_BUILD)


def test_the_demo_is_live_until_q_ends_both(sandbox, terminal):
    terminal.open([SOURCE / "dev", "demo"], env=DEMO_BUILD)
    terminal.wait_for(lambda screen: re.search(r"! \d+% of CPU: .*demo.lua:49 ", screen))
    pid = re.search(r"jittop  (\d+)", terminal.screen())[1]
    terminal.press("q")
    wait_for(lambda: has_ended(pid))


def test_the_help_fits_a_terminal(sandbox):
    assert max(map(len, sandbox.jittop("--help").stdout.splitlines())) <= 80

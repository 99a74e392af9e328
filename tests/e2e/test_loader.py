"""Every program under `run` and `env` gets the preloaded loaders, however it was linked."""
import os
import shutil

import pytest

from support import cached

PROGRAM = r"""
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
int main(int count, char **words)
{
    int error = errno;
    printf("%s, errno %d, dlerror %s\n", words[count - 1], error, dlerror() ? "set" : "clear");
    return 7;
}
"""


def build(sandbox, compiler, *flags, source=PROGRAM):
    if not shutil.which(compiler):
        pytest.skip(f"{compiler} is not installed")
    built = sandbox.execute([compiler, *flags, "-xc", "-"], input=source)
    assert built.returncode == 0, built.stderr


def outcome(result):
    return result.returncode, result.stdout, result.stderr


@pytest.mark.parametrize("compiler, flags", [
    ("musl-gcc", ()), ("musl-gcc", ("-static",)),
    (cached("CMAKE_C_COMPILER"), ()), (cached("CMAKE_C_COMPILER"), ("-static",))])
def test_a_program_runs_as_it_does_alone(sandbox, compiler, flags):
    build(sandbox, compiler, *flags)
    command = ["./a.out", "hello"]
    alone = outcome(sandbox.execute(command))
    assert alone == (7, "hello, errno 0, dlerror clear\n", "")
    assert outcome(sandbox.execute(command, sandbox.adapter_env())) == alone
    assert outcome(sandbox.run(command))[:2] == alone[:2]


def test_a_program_that_links_no_c_library_still_runs(sandbox):
    if os.uname().machine != "x86_64":
        pytest.skip("the program is written for x86-64")
    source = r'__asm__(".globl _start\n_start: mov $60, %eax\nmov $7, %edi\nsyscall");'
    build(sandbox, cached("CMAKE_C_COMPILER"), "-nostdlib", "-pie", source=source)
    assert outcome(sandbox.execute(["./a.out"], sandbox.adapter_env())) == (7, "", "")


def test_a_32_bit_program_prints_nothing_about_the_loaders(sandbox):
    if not os.path.exists("/lib/ld-linux.so.2"):
        pytest.skip("libc6-i386 is not installed")
    source = r'__asm__(".globl _start\n_start: mov $1, %eax\nmov $7, %ebx\nint $0x80");'
    build(sandbox, cached("CMAKE_C_COMPILER"), "-m32", "-nostdlib", "-pie", source=source)
    # The suite's own preloads are left out, since a sanitizer's runtime is for 64 bits.
    preload = sandbox.jittop("env", "--exact", "--format=plain", env={"LD_PRELOAD": ""}).stdout
    preload, = (line for line in preload.splitlines() if line.startswith("LD_PRELOAD="))
    assert outcome(sandbox.execute(["env", preload, "./a.out"])) == (7, "", "")


def test_a_set_group_id_program_runs_without_the_loaders(sandbox):
    if os.geteuid() != 0:
        pytest.skip("only root can give a file to another group")
    program = shutil.copy(shutil.which("cat"), sandbox.folder)
    os.chown(program, 0, 65534)
    os.chmod(program, 0o2755)
    result = sandbox.execute([program, "/proc/self/maps"], sandbox.adapter_env())
    assert (result.returncode, result.stderr) == (0, "")
    assert "libc.so" in result.stdout and "loader.so" not in result.stdout

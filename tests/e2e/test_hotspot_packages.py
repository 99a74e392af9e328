"""Whose code a Java method is, and at which line of which file, however it is packaged."""
import struct
import zipfile
from pathlib import Path

import pytest

from hotspot import tomcat
from hotspot.jvms import SOURCES, javac, line_marked, on_newest_jdk, on_oldest_jdk
from probing import UNKNOWN, Probe, needs_perf, total

pytestmark = needs_perf

# This is the map that Kotlin writes if line 9 of Till.kt calls an inline function of 40 lines.
KOTLIN_MAP = """SMAP\nTill.java\nKotlin\n*S Kotlin\n*F\n+ 1 Till.java\ncom/acme/till/Till
+ 2 _Collections.kt\nkotlin/collections/CollectionsKt\n*L\n1#1,10:1\n1500#2,40:11\n*E
*S KotlinDebug\n*F\n+ 1 Till.java\ncom/acme/till/Till\n*L\n9#1:11,40\n*E\n"""

# Each class calls the next, and the last one spins.
CLASSES = {
    "org.springframework.boot.loader.Launcher": """
        public static void main(String[] a) throws Exception {
        String jar = "jar:" + Launcher.class.getProtectionDomain().getCodeSource().getLocation();
        java.net.URL[] path = {new java.net.URL(jar + "!/BOOT-INF/classes/"),
            new java.io.File("till-2.0.jar").toURI().toURL(),
            new java.io.File("my libs/fast-json-1.4.2.jar").toURI().toURL()};
        new java.net.URLClassLoader(path).loadClass("com.acme.web.App")
            .getMethod("go").invoke(null); }""",
    "com.acme.web.App": "public static void go() { net.merged.util.Retry.go(new Runnable() { "
                        "public void run() { io.fast.Json.go(); } }); }",
    "net.merged.util.Retry": "public static void go(Runnable work) { work.run(); }",
    "io.fast.Json": "public static void go() { com.acme.till.Till.go(); }",
    "com.acme.till.Till": 'static volatile long sum; public static void go() { '
                          'System.out.println("ready");' + "\n" * 20 + "while (true) sum++; }",
}


def with_source_map(class_file, text):
    """Adds the attribute to a class that has only SourceFile, as another compiler does."""
    count, = struct.unpack_from(">H", class_file, 8)
    end = 10
    for _ in range(count - 1):
        tag = class_file[end]
        length, = struct.unpack_from(">H", class_file, end + 1)
        end += {1: 3 + length, 7: 3, 8: 3}.get(tag, 5)
    name = b"SourceDebugExtension"
    return b"".join([class_file[:8], struct.pack(">H", count + 1), class_file[10:end],
                     struct.pack(">BH", 1, len(name)), name, class_file[end:-10], b"\0\2",
                     class_file[-8:], struct.pack(">HI", count, len(text)), text.encode()])


def make_jar(path, members, script=b""):
    path.parent.mkdir(exist_ok=True)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as jar:
        for name, content in members.items():
            jar.writestr(name, content)
    path.write_bytes(script + path.read_bytes())


@on_oldest_jdk
def test_classes_know_their_jar_and_only_the_applications_are_own(sandbox, jdk):
    folder = sandbox.folder
    for name, body in CLASSES.items():
        package, simple = name.rsplit(".", 1)
        (folder / f"{simple}.java").write_text(
            f"package {package}; public class {simple} {{ {body} }}")
    javac(folder / "classes", *folder.glob("*.java"))

    def classes(top, prefix=""):
        return {prefix + str(path.relative_to(folder / "classes")): path.read_bytes()
                for path in (folder / "classes" / top).rglob("*.class")}
    make_jar(folder / "app.jar", {
        "META-INF/MANIFEST.MF": "Main-Class: org.springframework.boot.loader.Launcher\r\n"
                                "Start-Class: com.acme.web.App\r\n",
        **classes("org"), **classes("net"), **classes("com/acme/web", "BOOT-INF/classes/")},
        script=b"#!/bin/sh\n")
    make_jar(folder / "my libs/fast-json-1.4.2.jar", classes("io"))
    make_jar(folder / "till-2.0.jar", {name: with_source_map(content, KOTLIN_MAP)
                                       for name, content in classes("com/acme/till").items()})
    jvm = sandbox.spawn([jdk.tool("java"), "-Xint", "-jar", "app.jar"])
    assert jvm.stdout.readline() == "ready\n", jvm.stderr.read()

    rows = Probe(sandbox, jvm.pid).until_stacks(30)
    stack = max(rows, key=lambda row: row["nanoseconds"])["stack"]
    assert [(frame.name.split("(")[0], frame.package, frame.own) for frame in stack
            if frame.package != "java.base"] == [
        ("com.acme.till.Till.go", "till", True), ("io.fast.Json.go", "fast-json", False),
        ("com.acme.web.App$1.run", None, True), ("net.merged.util.Retry.go", "net.merged", False),
        ("com.acme.web.App.go", None, True),
        ("org.springframework.boot.loader.Launcher.main", "org.springframework", False)]
    assert (stack[0].file, stack[0].line) == ("com/acme/till/Till.java", 9)


@pytest.mark.skipif(not tomcat.HOME.exists(), reason="needs Debian's tomcat10-common")
@on_newest_jdk
def test_tomcat_shows_the_slow_lines_of_a_war_and_its_pool_is_idle(sandbox, jdk):
    server = sandbox.spawn(tomcat.prepare(sandbox.folder / "tomcat", jdk))
    address = tomcat.await_address(server)
    tomcat.fetch(address)
    probe = Probe(sandbox, server.pid)

    def requests():
        return [row for row in probe.table("jittop.stacks")
                if row.get("thread", "").endswith("-exec-*") and "stack" in row]
    with tomcat.load(address):
        probe.until(lambda: total(requests()) > 4e8)
    rows = requests()
    assert total(rows, stack=lambda stack: stack[-1] == UNKNOWN) < 0.1 * total(rows)

    def own_lines(stack):
        return tuple((frame.file, frame.line) for frame in stack if frame.own)
    servlet = tuple(("store/Pages.java", line_marked("Pages", mark))
                    for mark in ("pattern", "handler"))
    page = ("WEB-INF/views/total.jsp", 4)
    assert "i++" in Path(SOURCES, "webapp", page[0]).read_text().splitlines()[page[1] - 1]
    shares = [total(rows, stack=lambda stack: own_lines(stack)[:len(lines)] == lines) / total(rows)
              for lines in (servlet, (page,))]
    assert min(shares) > 0.05 and sum(shares) > 0.6, shares
    assert {"tomcat10-catalina", "tomcat10-coyote", "java.base"} <= {
        frame.package for row in rows for frame in row["stack"]}
    probe.until(lambda: {row.get("kind") for row in probe.table("jittop.dump")
                         if row["threads"]} == {"idle"})

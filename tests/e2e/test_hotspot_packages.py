"""Whose code a Java method is, and at which line of which file, however it is packaged."""
import io
import struct
import zipfile

import pytest

from hotspot.jvms import in_turn, javac
from probing import Probe, needs_perf

pytestmark = needs_perf

# Kotlin writes such a map if line 9 of Till calls an inline function of 40 lines. Line 51 is one
# that it makes up.
KOTLIN_MAP = """SMAP\nTill.java\nKotlin\n*S Kotlin\n*F\n+ 1 Till.java\ncom/acme/till/Till
+ 2 _Collections.kt\nkotlin/collections/CollectionsKt\n+ 3 fake.kt\nkotlin/jvm/internal/FakeKt
*L\n1#1,10:1\n1500#2,40:11\n1#3:51\n*S KotlinDebug\n*F\n+ 1 Till.java\ncom/acme/till/Till
*L\n9#1:11,40\n*E\n"""

# Spring Boot's loader gives classes these locations, before its release 3.2 and since.
OLD_BOOT, NEW_BOOT = "file:%s!/%s!/", "nested:%s/!%s!/"

# Each class calls the next, and the last one spins. The launcher gives the locations that Spring
# Boot's does, but takes the bytes from a folder.
CLASSES = {
    "org.springframework.boot.loader.Launcher": """
        public static void main(String[] a) throws Exception {
        String jar = Launcher.class.getProtectionDomain().getCodeSource().getLocation().getPath();
        URLStreamHandler none = new URLStreamHandler() {
            protected URLConnection openConnection(URL url) { return null; } };
        new ClassLoader() { protected Class<?> findClass(String name) { try {
            String place = name.startsWith("com.acme.web") ? "BOOT-INF/classes/"
                : "BOOT-INF/lib/" + (name.startsWith("io") ? "fast-json-1.4.2.jar" : "till-2.jar");
            URL url = new URL("jar", null, -1, String.format(a[0], jar, place), none);
            byte[] code = Files.readAllBytes(Path.of("loaded", name.replace('.', '/') + ".class"));
            return defineClass(name, code, 0, code.length,
                new ProtectionDomain(new CodeSource(url, (CodeSigner[]) null), null));
        } catch (Exception error) { throw new Error(error); } }
        }.loadClass("com.acme.web.App").getMethod("go").invoke(null); }""",
    "com.acme.web.App": "public static void go() { net.merged.util.Retry.go(new Runnable() { "
                        "public void run() { io.fast.Json.go(); } }); }",
    "net.merged.util.Retry": "public static void go(Runnable work) { work.run(); }",
    "io.fast.Json": "public static void go() { com.acme.till.Till.go(); }",
    "com.acme.till.Till": 'static volatile long sum; static void spin() { '
                          'System.out.println("ready");' + "\n" * 20 + "while (true) sum++; }"
                          + "\n" * 30 + "public static void go() { spin(); }",
}


@pytest.fixture(scope="module")
def classes(tmp_path_factory):
    """The bytes of each class file, by its path."""
    folder = tmp_path_factory.mktemp("boot")
    for name, body in CLASSES.items():
        package, simple = name.rsplit(".", 1)
        (folder / f"{simple}.java").write_text(
            f"package {package}; import java.net.*; import java.nio.file.*; "
            f"import java.security.*; public class {simple} {{ {body} }}")
    javac(folder, *folder.glob("*.java"))
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*.class")}


def with_source_map(class_file, has_copy):
    """Adds the attribute to a class that has only SourceFile. Since its release 1.8, Kotlin puts a
    copy among the constants."""
    count, = struct.unpack_from(">H", class_file, 8)
    end = 10
    for _ in range(count - 1):
        tag = class_file[end]
        length, = struct.unpack_from(">H", class_file, end + 1)
        end += {1: 3 + length, 7: 3, 8: 3}.get(tag, 5)
    texts = [*[KOTLIN_MAP] * has_copy, "SourceDebugExtension"]
    count += len(texts)
    return b"".join([class_file[:8], struct.pack(">H", count), class_file[10:end],
                     *(struct.pack(">BH", 1, len(text)) + text.encode() for text in texts),
                     class_file[end:-10], b"\0\2", class_file[-8:],
                     struct.pack(">HI", count - 1, len(KOTLIN_MAP)), KOTLIN_MAP.encode()])


def jar_of(members):
    """A jar in a jar is not compressed."""
    jar = io.BytesIO()
    with zipfile.ZipFile(jar, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content,
                             zipfile.ZIP_STORED if name.endswith(".jar") else zipfile.ZIP_DEFLATED)
    return jar.getvalue()


@pytest.mark.parametrize("jdk, location, map_in, line", in_turn({
    "Spring Boot 2": (OLD_BOOT, "jar", 9), "Spring Boot 3": (NEW_BOOT, "jar", 9),
    "a map in memory": (NEW_BOOT, "constants", 9), "a lost map": (NEW_BOOT, None, 0)}))
def test_classes_know_their_jar_and_their_lines_and_only_the_applications_are_own(
        sandbox, jdk, location, map_in, line, classes):
    till = "com/acme/till/Till.class"
    classes = {**classes, till: with_source_map(classes[till], map_in == "constants")}
    for name, content in classes.items():
        (sandbox.folder / "loaded" / name).parent.mkdir(parents=True, exist_ok=True)
        (sandbox.folder / "loaded" / name).write_bytes(content)
    (sandbox.folder / "my app.jar").write_bytes(b"#!/bin/sh\n" + jar_of({
        "META-INF/MANIFEST.MF": "Main-Class: org.springframework.boot.loader.Launcher\r\n"
                                "Start-Class: com.acme.web.App\r\n",
        **{name: content for name, content in classes.items() if name[:3] in ("org", "net")},
        "BOOT-INF/lib/till-2.jar": jar_of({till: classes[till]} if map_in == "jar" else {})}))
    jvm = sandbox.spawn([jdk.tool("java"), "-Xint", "-jar", "my app.jar", location])
    assert jvm.stdout.readline() == "ready\n", jvm.stderr.read()

    rows = Probe(sandbox, jvm.pid).until_stacks(30)
    stack = max(rows, key=lambda row: row["nanoseconds"])["stack"]
    assert [(frame.name.split("(")[0], frame.package, frame.own) for frame in stack[1:]
            if frame.package != "java.base"] == [
        ("com.acme.till.Till.go", "till", True), ("io.fast.Json.go", "fast-json", False),
        ("com.acme.web.App$1.run", None, True), ("net.merged.util.Retry.go", "net.merged", False),
        ("com.acme.web.App.go", None, True),
        ("org.springframework.boot.loader.Launcher.main", "org.springframework", False)]
    assert [(frame.file, frame.line) for frame in stack[:2]] == [
        ("com/acme/till/Till.java", line), ("com/acme/till/Till.java", 0)]

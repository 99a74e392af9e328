"""Recordings that were damaged, packed or copied as text."""
import bz2
import gzip
import json
import lzma
import struct
import zlib

import msgpack
import pytest

from scripted_host import SCRIPTED_HOST, script
from support import JITTOP, by_name
from wire import HEADER, Stream, frame, save


def frames(data):
    """Each frame of a recording, with its offset."""
    at = len(HEADER)
    while at < len(data):
        size, = struct.unpack_from(">I", data, at)
        yield at, msgpack.unpackb(data[at + 4:at + 4 + size])
        at += 4 + size


def sealed(data):
    return data + frame("check", crc32=zlib.crc32(data))


def test_a_new_recording_is_of_format_1_with_the_documented_check_sums(sandbox):
    sandbox.run([SCRIPTED_HOST, "quiet"], "--record=recording", input=script())
    data = (sandbox.folder / "recording").read_bytes()
    sums = [(each["crc32"], zlib.crc32(data[:at])) for at, each in frames(data)
            if each["type"] == "check"]
    assert data.startswith(HEADER) and sums and all(ours == theirs for ours, theirs in sums)
    assert [each["type"] for _, each in frames(data)][-2:] == ["check", "end"]


def test_a_damaged_recording_shows_what_is_sure_and_no_command_succeeds(sandbox, terminal):
    stream, data = Stream(), HEADER + frame("stream", id=1, from_start=True)
    for second, value in ((1, 10), (2, 110)):
        stream.sample(second, {("counters", "events"): value})
        data = sealed(data + stream.data)
        stream.data = bytearray()
    (sandbox.folder / "whole").write_bytes(data + frame("end"))
    (sandbox.folder / "damaged").write_bytes(
        data.replace(frame("cells", cells=[0, 100]), frame("cells", cells=[0, 101])) + frame("end"))
    assert by_name(sandbox.report("whole"), "counters", "value") == {"events": 110}

    result = sandbox.jittop("report", "--format=json", "damaged")
    report = json.loads(result.stdout)
    assert by_name(report, "counters", "value") == {"events": 10} and not report["complete"]
    for result in (result, sandbox.jittop("diff", "whole", "damaged")):
        assert result.returncode == 1 and "damaged is damaged (a check sum" in result.stderr
    terminal.open(f"{JITTOP} replay damaged; echo status $?")
    terminal.wait_for("1 Overview", "is damaged")
    terminal.press("q")
    terminal.wait_for("status 1")


@pytest.mark.parametrize("pack, command", [(gzip.compress, "zcat"), (bz2.compress, "bzcat"),
                                           (lzma.compress, "xzcat")])
def test_a_packed_recording_is_told_how_to_open_it(sandbox, pack, command):
    path = save(sandbox.folder / "packed", Stream())
    path.write_bytes(pack(path.read_bytes()))
    result = sandbox.jittop("report", "packed")
    assert result.returncode == 1 and "packed is compressed" in result.stderr
    assert f'"{command} packed | jittop report -"' in result.stderr

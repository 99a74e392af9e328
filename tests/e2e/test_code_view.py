"""Compiled code on the screen and in JSON, from a stream whose listing the test writes."""
from screens import replay, shows, wait_for_selection
from wire import SECOND, Call, Profile, save

PRICE = Call("price", "/app/cart.js", 2, tier="TurboFan")
ROUND = Call("round", "/app/cart.js", 5, tier="TurboFan")
SOURCE = "function price(cart) {\n  const net = cart.sum;\n  return round(net);\n}\nx / y\n"


def program(pid=4121):
    """`price` inlines `round` in line 3. The VM counts one exit itself, and the table another."""
    stream = Profile(pid=pid)
    price, inlined = stream.function(PRICE), stream.function(ROUND)
    at_2, at_5 = (int(stream.stack(each)) for each in ([PRICE], [PRICE._replace(line=3), ROUND]))
    stream.declare("listing", id="old", function=price, tier="Sparkplug")
    stream.declare("listed", id="old", instructions=[[0x500, "c3", "ret", 0, -1, 0, None, None]])
    stream.declare("listing", id="hot", function=price, tier="TurboFan", version="OSR at 7")
    stream.declare("listed", id="hot", instructions=[
        [0x1000, "488b4708", "mov rax, [rdi+0x8]", at_2, 0, 0, None, None],
        [0x1004, "7008", "jo 0x100e", at_2, 0, 0x100e, None, None],
        [0x1006, "48f7f9", "idiv rcx", at_5, 4, 0, None, None],
        [0x1009, "e8f2efffff", "call 0x9000", at_5, 4, 0x9000, "Math.floor", None],
        [0x100e, "c3", "ret", 0, -1, 0, None, "exits"]])
    stream.declare("listed", id="hot", bytecodes=[
        [price, 0, 2, "GetNamedProperty sum"], [price, 3, 3, "Call round"], [inlined, 4, 5, "Div"]])
    stream.declare("listed", id="hot", exits=[
        [0x1004, "Add", "overflow", price, 0, 2, False],
        [0x1006, "Div", "zero", inlined, 4, 5, True]])
    stream.run(4, [PRICE])
    site = "overflow", None, "price", *[None] * 5, PRICE.file, "2"
    stream.sample(4, {("jittop.instructions", ("hot", "0x1006")): (3 * SECOND, 7),
                      ("jittop.instructions", ("hot", "0x100d")): (SECOND, 0),
                      ("exits", ("Add", *site)): 204, ("exits", ("Mul", *site)): 9})
    return stream


def listings(sandbox, name):
    path = save(sandbox.folder / "recording", program())
    return sandbox.report(path, "--function", name)["listings"]


def test_json_has_each_version_with_the_time_and_the_exits_of_each_instruction(sandbox):
    hot, old = listings(sandbox, "PRI")
    assert (hot["function"], hot["tier"], hot["size"], old["tier"]) == (
        "price", "TurboFan", 15, "Sparkplug")
    assert hot["instructions"][2] == {
        "address": "0x1006", "bytes": "48f7f9", "text": "idiv rcx", "function": "round",
        "file": "/app/cart.js", "line": 5, "bytecode": 4, "exits": 7, "nanoseconds": 3 * SECOND}
    assert [(each["nanoseconds"] // SECOND, each["exits"]) for each in hot["instructions"]] == [
        (0, 0), (0, 204), (3, 7), (1, 0), (0, 0)]
    assert [(each["function"], each["depth"], each["size"]) for each in hot["inlining"]] == [
        ("price", 0, 14), ("round", 1, 8)]
    assert [each["count"] for each in hot["exits"]] == [204, 7]


def test_a_function_is_found_where_it_is_inlined_and_by_any_of_its_lines(sandbox):
    for name, tiers in (("round", ["TurboFan"]), ("cart.js:3", ["TurboFan"]), ("other", [])):
        assert [each["tier"] for each in listings(sandbox, name)] == tiers


def test_a_count_that_fits_two_versions_is_exact_in_neither(sandbox):
    stream = program()
    stream.declare("listing", id="new", function=stream.function(PRICE), tier="TurboFan")
    stream.declare("listed", id="new", instructions=[[0x500, "c3", "ret", 0, -1, 0, None, None]])
    stream.declare("listed", id="new", exits=[
        [0x500, opcode, "overflow", stream.function(PRICE), 0, 2, False]
        for opcode in ("Add", "Sub", "Sub")])
    stream.sample(5)
    path = save(sandbox.folder / "recording", stream)
    text = sandbox.jittop("report", "--function=price", path).stdout
    assert text.count("exited up to 204 times") == 3 and "exited 204" not in text
    assert text.count("may exit: Sub") == 1


def test_source_bytecode_and_machine_code_stand_side_by_side(terminal):
    (terminal.sandbox.folder / "cart.js").write_text(SOURCE)
    replay(terminal, program(), keys="a", flags=["--source", terminal.sandbox.folder],
           size=(150, 30))
    terminal.wait_for(shows(
        "1 of 2 price, TurboFan (OSR at 7): 15 bytes, 4.00 s of CPU",
        "CPU PLACE SOURCE BYTECODE MACHINE CODE",
        "cart.js:2 const net = cart.sum; GetNamedProperty sum 01000 mov rax, [rdi+0x8]",
        "01004 jo 0100e", "exited 204 times: Add, overflow",
        "75.0% cart.js:5 x / y Div 01006 idiv rcx", "exited 7 times: Div, zero",
        "25.0% 01009 call Math.floor", "exits", "0100e ret"))
    terminal.press("b")
    terminal.wait_for(shows("cart.js:3 return round(net); 3 Call round", "round",
                            "100.0% cart.js:5 x / y 4 Div", "exited 7 times: Div, zero"))
    terminal.press("b")
    terminal.wait_for(shows("100.0% price, 14 bytes",
                            "100.0% cart.js:3 return round(net); round, 8 bytes"))
    terminal.press("Right")
    terminal.wait_for("2 of 2  price, Sparkplug")


def test_a_jump_can_be_followed_and_workers_add_up(terminal):
    replay(terminal, program(10), program(11), keys="c a")
    terminal.wait_for("8.00 s of CPU", "exited 408 times")
    wait_for_selection(terminal, "75.0%")
    terminal.press("Up", "Up", "Enter")
    wait_for_selection(terminal, "0100e")
    terminal.press("Escape")
    wait_for_selection(terminal, "01004")

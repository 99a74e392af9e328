"""Checks a listing's machine code against binutils' disassembler."""
import re

REGISTER = re.compile(r"\b(?:[re]?(?:[abcd]x|[sd]i|[sb]p)|r\d+[dwb]?|[abcd][lh]|[xyz]mm\d+)\b")
PREFIXES = re.compile(r"^(?:(?:data16|addr32|cs|ds|rex[.\w]*|lock|rep\w*|notrack|bnd) +)*")
CONDITIONS = dict(e="z", ne="nz", a="nbe", ae="nb", g="nle", ge="nl")
ALIASES = {"movabs": "mov", "sal": "shl", **{verb + theirs: verb + ours
                                             for verb in ("j", "set", "cmov")
                                             for theirs, ours in CONDITIONS.items()}}


def essence(text):
    """The mnemonic and the registers, which the two spell alike."""
    mnemonic, _, operands = PREFIXES.sub("", text.split("#")[0]).partition(" ")
    if mnemonic == "nop" or operands.strip() == "ax,ax":
        return "nop", []
    if implied := re.fullmatch("(scas|stos|movs|cmps)[bwdq]?", mnemonic):
        return implied[1], []
    mnemonic = re.sub(r"^(vp?cmp).*", r"\1", mnemonic)  # objdump spells out the predicate.
    return ALIASES.get(mnemonic, mnemonic), REGISTER.findall(operands)


def assert_objdump_agrees(sandbox, listing):
    """Zeroes stand in for the constants that are kept back."""
    ours = [(each["bytes"].replace("?", "0"), essence(each["text"]))
            for each in listing["instructions"]]
    (sandbox.folder / "code").write_bytes(bytes.fromhex("".join(code for code, _ in ours)))
    dump = sandbox.execute(["objdump", "--disassemble-all", "--disassemble-zeroes", "--wide",
                            "--target=binary", "--architecture=i386:x86-64",
                            "--disassembler-options=intel", "code"]).stdout
    theirs = re.findall(r"^ *[0-9a-f]+:\t([0-9a-f ]+)\t(.*)$", dump, re.M)
    assert len(ours) == len(theirs) > 0
    for each, (code, text) in zip(ours, theirs):
        assert each == (code.replace(" ", ""), essence(text)), (each, text)

"""JavaScriptCore's link buffer statistics, as WebKit published them in its bug 226151.

Each is bytes, count and average as printed there, and the size printed there, to two decimals."""
from screens import shows

PROFILES = {
    "BaselineJIT": (61092032, 11621, 5257, "58.26 MB"),
    "DFG": (35387904, 11143, 3175, "33.75 MB"),
    "InlineCache": (19639155, 283890, 69, "18.73 MB"),
    "VirtualThunk": (14256800, 43900, 324, "13.60 MB"),
    "DFGOSRExit": (7636736, 5235, 1458, "7.28 MB"),
    "FTL": (4927616, 5269, 935, "4.70 MB"),
    "Wasm": (2134688, 847, 2520, "2.04 MB"),
    "YarrJIT": (1320928, 2075, 636, "1.26 MB"),
    "FTLOSRExit": (1084096, 417, 2599, "1.03 MB"),
    "WasmThunk": (41408, 252, 164, "40.44 KB"),
    "FTLThunk": (25088, 426, 58, "24.50 KB"),
    "ExtraCTIThunk": (5984, 95, 62, "5.84 KB"),
    "SpecializedThunk": (3456, 19, 181, "3.38 KB"),
    "Thunk": (1760, 10, 176, "1.72 KB"),
    "BoundFunctionThunk": (864, 3, 288, "864 B"),
    "LLIntThunk": (608, 18, 33, "608 B"),
    "DFGThunk": (608, 1, 608, "608 B"),
    "DFGOSREntry": (160, 1, 160, "160 B"),
    "JumpIsland": (0, 0, None, "0 B"),
    "CSSJIT": (0, 0, None, "0 B"),
    "Uncategorized": (0, 0, None, "0 B"),
}
TOTAL = "Total 147,559,891 140.72 MB"


def feed(host):
    """Piece by piece, smallest profile first, so that the order shown is not the order given."""
    for name, (size, count, average, _) in sorted(PROFILES.items(), key=lambda item: item[1][0]):
        if count:
            host("code_add", name, average, count - 1)
        host("code_add", name, size - (average or 0) * (count - 1))


are_shown = shows(*(f"{name} {size:,} {scaled} {count:,} {f'{average:,}' if count else '-'}"
                    for name, (size, count, average, scaled) in PROFILES.items()), TOTAL)

"""Checks that the manual lists exactly the findings that the sources can raise, and that the VMs'
pages share one outline. Run it from the top of the checkout."""
import re
import sys
from pathlib import Path

OUTLINE = ["Attaching", "What you see", "Under `run`", "Findings", "Versions and limits"]
SHARED_CAUSES = [Path("agent/probe/kit/cause.h"), *Path("agent/adapters/common").rglob("*.h")]
GENERAL_PAGES = {
    Path("docs/diagnosis.md"): Path("tui/model/parts/rule.c"),
    Path("docs/waiting.md"): Path("agent/probe/waiting/rules.c"),
}


def code_of(paths: list[Path]) -> str:
    """The files' text without comments, and with each macro on one line."""
    text = "\n".join(path.read_text() for path in paths).replace("\\\n", " ")
    return re.sub(r'("(?:\\.|[^"\\\n])*")|/\*.*?\*/', lambda match: match[1] or " ", text,
                  flags=re.S)


def ids_in(code: str) -> set[str]:
    """The ids of rules and causes, in each of the ways in which the sources spell one."""
    ids = set(re.findall(r'\.id\s*=\s*"([^"]+)"', code))
    for name, shared in re.findall(r'#define (\w+) +\.id = "([^"]+)"', code_of(SHARED_CAUSES)):
        if re.search(rf"\b{name}\b", code):
            ids.add(shared)
    # A local macro may take the id as its first argument.
    for name, _ in re.findall(r"#define (\w+)\((?P<first>\w+).*\.id = \(?(?P=first)\b", code):
        ids.update(re.findall(rf'\b{name}\(\s*"([^"]+)"', code))
    # A constant may hold it.
    for name in set(re.findall(r"\.id = (\w+),", code)):
        ids.update(re.findall(rf'\b{name}\[\] = "([^"]+)"', code))
    # A cause may begin with it.
    for rows in re.findall(r"const struct cause \w+(?:\[\w*\])? =(.*?)\};$", code, re.S | re.M):
        ids.update(re.findall(r'\{\s*"([^"]+)",', rows))
    return ids


def ids_on(page: Path) -> list[str]:
    """The words in backticks in the first column of the table under the heading Findings."""
    section = page.read_text().partition("\n## Findings\n")[2].partition("\n## ")[0]
    return re.findall(r"`([^`]+)`", " ".join(re.findall(r"^\|([^|]*)\|", section, re.M)))


def compare(page: Path, sources: Path) -> list[str]:
    paths = sorted(sources.rglob("*.[ch]")) if sources.is_dir() else [sources]
    raised, listed = ids_in(code_of(paths)), ids_on(page)
    return [
        *(f"{page}: add the finding `{name}`, which {sources} declares, to the table of findings"
          for name in sorted(raised - set(listed))),
        *(f"{page}: remove the finding `{name}`, which {sources} does not declare"
          for name in sorted(set(listed) - raised)),
        *(f"{page}: the finding `{name}` is listed twice"
          for name in sorted(set(listed)) if listed.count(name) > 1)]


def check_vm(folder: Path) -> list[str]:
    page = Path("docs", f"{folder.name}.md")
    if not page.exists():
        return [f"{page} is missing, and {folder} needs that page"]
    found = compare(page, folder)
    if re.findall(r"^## (.*)", page.read_text(), re.M) != OUTLINE:
        found.append(f"{page}: its main headings must be, in order: {', '.join(OUTLINE)}")
    return found


def problems() -> list[str]:
    readers = sorted(Path("agent/adapters").glob("*/reader.c"))
    if not readers:
        return ["agent/adapters has no VM; run this from the top of the checkout"]
    return [*(problem for reader in readers for problem in check_vm(reader.parent)),
            *(problem for page, rules in GENERAL_PAGES.items() for problem in compare(page, rules))]


if __name__ == "__main__":
    sys.exit("\n".join(problems()) or 0)

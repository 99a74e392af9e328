"""Reads what the dashboard shows."""
import re

from support import JITTOP, wait_for
from wire import save


def replay(terminal, *streams, keys="", flags=(), **options):
    """Shows the end of a recording of these streams, and presses keys that spaces separate."""
    path = save(terminal.sandbox.folder / "recording", *streams)
    terminal.open([JITTOP, "replay", *flags, path], **options)
    terminal.wait_for("1 Overview")
    terminal.press("}", *keys.split())


def lines(screen):
    """Without charts, and with single spaces."""
    return [" ".join(re.sub("[▁-▓]", "", line).split()) for line in screen.splitlines()]


def shows(*starts):
    """A condition: lines that begin so follow one another on the screen."""
    def holds(screen):
        found = lines(screen)
        return any(all(f"{line} ".startswith(f"{start} ")
                       for line, start in zip(found[at:at + len(starts)], starts))
                   for at in range(len(found) - len(starts) + 1))
    return holds


def lacks(text):
    return lambda screen: text not in screen


def selected(terminal):
    """The first word of the line that is drawn in reverse."""
    found = re.findall(r"^(?:\x1b\[[\d;]*m| )*?\x1b\[(?:\d;)?7m(?:\x1b\[[\d;]*m| )*([^\s\x1b]+)",
                       terminal.screen("-e"), re.M)
    return found[-1] if found else None


def wait_for_selection(terminal, name):
    wait_for(lambda: selected(terminal) == name, terminal.screen)


def click(terminal, text, button=0):
    terminal.wait_for(text)
    y, line = next(each for each in enumerate(terminal.screen().splitlines()) if text in each[1])
    place = f"{button};{line.index(text) + 1};{y + 1}"
    terminal.press("-l", f"\x1b[<{place}M" + ("" if button else f"\x1b[<{place}m"))

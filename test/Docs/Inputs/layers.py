"""Checks the includes against the table of folders in docs/architecture.md: layers.py ROOT"""

import re
import sys
from pathlib import Path

ROOT = Path(sys.argv[1])
PAGE = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
ORDER = re.findall(r"^\| `lib/([\w/]+)` ", PAGE, re.MULTILINE)


def find_place(header):
    """A public header stands with the first folder of its library."""
    folder = Path(header).parent.as_posix()
    if not folder.startswith("ascend/"):
        return ORDER.index(folder)
    return [each.split("/")[0] for each in ORDER].index(folder.removeprefix("ascend/"))


def find_problems():
    sources = {path.relative_to(ROOT / "lib"): path for path in ROOT.glob("lib/**/*.[ch]*")}
    sources = {name: path for name, path in sources.items() if name.suffix in (".h", ".cpp")}
    if differing := {name.parent.as_posix() for name in sources} ^ set(ORDER):
        yield f"the page and lib/ differ in {sorted(differing)}"
        return
    sources |= {
        path.relative_to(ROOT / "include"): path for path in ROOT.glob("include/ascend/*/*.h")
    }
    for name, path in sources.items():
        text = path.read_text(encoding="utf-8")
        for header in re.findall(r'#include "((?:ascend|[A-Z]\w+)/[\w/]+\.h)"', text):
            if name.parts[0] == "ascend" and not header.startswith("ascend/"):
                yield f"{name} is public, but includes {header}"
            elif find_place(header) > find_place(name):
                yield f"{name} includes {header}, which comes later"


sys.exit("\n".join(find_problems()) or None)

"""Fails the build if a folder includes from one that docs/architecture.md does not allow it."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
INSIDE = ("journal/", "preload/")
OUTSIDE = ("journal/", "support/", "filter/", "archive/", "crew/", "cube/")
# The longest prefix of a file's path decides. Each may also include from itself.
MAY_USE = {
    "journal/": (),
    "filter/": ("journal/", "support/"),
    "preload/": ("journal/", "filter/"),
    "interpose/": (*INSIDE, "api/", "unwind/sampler/", "unwind/capture.hpp"),
    "interpose/python/": (*INSIDE, "interpose/regions/", "unwind/python/"),
    "cupti/": (*INSIDE, "interpose/libc_wrapper.hpp", "unwind/capture.hpp"),
    "unwind/": INSIDE,
    "unwind/symbol": ("journal/",),
    "support/": ("journal/codec.hpp",),
    "crew/": ("journal/", "support/"),
    "cube/": ("journal/", "support/"),
    "archive/": ("journal/", "support/"),
    "output/": (*OUTSIDE, "unwind/symbolizer.hpp"),
    "report/": OUTSIDE,
    "launcher/": ("journal/", "support/", "filter/"),
}


def violations() -> list[str]:
    found = []
    folders = tuple(sorted({prefix.partition("/")[0] + "/" for prefix in MAY_USE}))
    for path in sorted(path for folder in folders for path in (ROOT / folder).rglob("*.[ch]pp")):
        name = path.relative_to(ROOT).as_posix()
        own = max((prefix for prefix in MAY_USE if name.startswith(prefix)), key=len)
        for number, line in enumerate(path.read_text().splitlines(), 1):
            included = re.match(r'#include "(.*/.*)"', line)
            if included and not included[1].startswith((own, *MAY_USE[own])):
                found.append(f"{name}:{number}: error: {own} may not use {included[1]}")
    return found


if __name__ == "__main__":
    sys.exit("\n".join(violations()) or None)

"""Makes a program's manual page and its Bash completion from its --help.

The help is itself made from the program's table of options, so the three cannot disagree.
"""

import argparse
import re
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

PURPOSES = {
    "trace-run": "trace an unmodified parallel program",
    "trace-merge": "make the result of a traced run",
    "trace-report": "analyse or export a trace",
}
# A term, as in "-o, --output DIR" or "calls", and what follows it on the line.
ENTRY = re.compile(r" {2,6}((?:-\w, )?(?:--)?\w[\w-]*(?: [A-Z_]+\b)?)(?: +(.*))?")


@dataclass
class Section:
    title: str
    prose: list[str] = field(default_factory=list)
    entries: dict[str, str] = field(default_factory=dict)


def sections_of(help_text: str) -> list[Section]:
    usage, *paragraphs = help_text.strip().split("\n\n")
    synopsis = "\n".join(line.strip() for line in usage.removeprefix("Usage:").splitlines())
    sections = [Section("Synopsis", [synopsis]), Section("Description")]
    for paragraph in paragraphs:
        first, *rest = paragraph.splitlines()
        if not (re.fullmatch(r"[A-Z][\w' -]*:", first) and rest):
            if sections[-1].entries:
                sections.append(Section("Notes"))
            sections[-1].prose.append(paragraph)
            continue
        section, term = Section(first.removesuffix(":")), ""
        for line in rest:
            if entry := ENTRY.fullmatch(line):
                section.entries[term := entry[1]] = entry[2] or ""
            else:
                section.entries[term] += f" {line.strip()}"
        sections.append(section)
    return sections


def roff(text: str) -> str:
    escaped = text.replace("\\", r"\e").replace("-", r"\-")
    return re.sub(r"^(?=[.'])", r"\\&", escaped, flags=re.MULTILINE)


def manual_page(name: str, version: str, sections: list[Section]) -> str:
    lines = [f'.TH {name.upper()} 1 "" "{version}"', ".SH NAME",
             f"{roff(name)} \\- {PURPOSES[name]}"]
    for section in sections:
        lines.append(f".SH {roff(section.title.upper())}")
        for paragraph in section.prose:
            is_example = paragraph.startswith(" ") or section.title == "Synopsis"
            lines += [".PP", f".nf\n{roff(paragraph)}\n.fi" if is_example else roff(paragraph)]
        for term, meaning in section.entries.items():
            lines += [".TP", f"\\fB{roff(term)}\\fR", roff(meaning.strip())]
    others = ", ".join(f"\\fB{roff(other)}\\fR(1)" for other in PURPOSES if other != name)
    return "\n".join([*lines, ".SH SEE ALSO", others, ""])


def flags_in(terms: Iterable[str]) -> list[str]:
    return re.findall(r"(?<!\S)--?\w[\w-]*", " ".join(terms))


def values_in(meaning: str) -> list[str]:
    """The words that an option takes, if its help explains each or lists three or more."""
    plain = re.sub(r" \(.*?\)", "", meaning.strip())
    if len(explained := re.findall(r"(?:^|; )([a-z]+): ", plain)) > 1:
        return explained
    lists = re.findall(r"[\w-]+(?:, (?!or |and )[\w-]+)+(?: (?:or|and) [\w-]+)?", plain)
    items = re.split(r", | or | and ", max(lists, key=len, default=""))
    return items if len(items) > 2 else []


def bash_table(table: dict[str, list[str]]) -> str:
    return " ".join(f"[{key}]='{' '.join(words)}'" for key, words in table.items())


def completion(template: str, name: str, sections: list[Section]) -> str:
    by_title = {section.title: section.entries for section in sections}
    entries = {term: meaning for each in by_title.values() for term, meaning in each.items()}
    with_value = [term for term in entries if term[-1].isupper()]
    words = [term for term in entries if not term.startswith("-")]
    fields = {
        "PROGRAM": name,
        "FUNCTION": "_" + name.replace("-", "_"),
        "FLAGS": " ".join(flags_in(by_title["Options"])),
        "FLAGS_WITH_VALUE": " ".join(flags_in(with_value)),
        "DEFAULT_WORD": words[0] if words else "",
        "FLAGS_OF_WORDS": bash_table(
            {word: flags_in(by_title.get(f"Options of {word}", {})) for word in words}),
        "VALUES_OF_FLAGS": bash_table(
            {flag: values for term in with_value for flag in flags_in([term])
             if (values := values_in(entries[term]))}),
    }
    return re.sub(r"@([A-Z_]+)@", lambda found: fields[found[1]], template)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for argument in ("program", "template", "page", "completion"):
        parser.add_argument(argument, type=Path)
    options = parser.parse_args()

    def reply_to(flag: str) -> str:
        return subprocess.check_output([options.program.resolve(), flag], text=True)

    name, sections = options.program.name, sections_of(reply_to("--help"))
    options.page.write_text(manual_page(name, reply_to("--version").strip(), sections))
    options.completion.write_text(completion(options.template.read_text(), name, sections))


if __name__ == "__main__":
    main()

"""A page of trace-report html, used as a person would: through what it shows."""

import json
import re
from itertools import count

import pytest

from harness.commands import ROOT
from harness.tracer import Result

HOSTILE = "</script><img src=x onerror=alert(1)>"
UNITS = {"ns": 1, "µs": 1e3, "ms": 1e6, "s": 1e9, "B": 1, "KiB": 2**10, "MiB": 2**20, "GiB": 2**30}


def score_p(name):
    folder = ROOT.parent / "shared/data/otf2" / name
    return Result(folder) if folder.exists() else pytest.skip("there is no shared/data/otf2")


def amount(text):
    """"1.25 ms" in nanoseconds, or "3.00 MiB" in bytes."""
    number, unit = re.match(r"~?([\d.]+) (\w+)", text).groups()
    return float(number) * UNITS[unit]


def shown_as(exact):
    """Equal to what three digits leave of it."""
    return pytest.approx(exact, rel=0.0051)


class Page:
    _numbers = count()

    def __init__(self, browser, tracer, result, *options):
        self.browser = browser
        self.file = tracer.cwd / f"page-{next(self._numbers)}.html"
        tracer.tool("trace-report", "html", result.folder, "-o", self.file, *options)
        self.open(self.file)

    def open(self, file):
        self.browser("goto", file.as_uri())
        self.browser("waitForSelector", "#status[hidden], #status:has-text('cannot')",
                     {"state": "attached"})
        assert self.browser.complaints == []

    def run(self, script):
        """After the page has been drawn again."""
        return self.browser("evaluate", f"new Promise(requestAnimationFrame).then(() => {script})")

    def each(self, selector, script):
        return self.run(f"[...document.querySelectorAll({json.dumps(selector)})]"
                        f".filter((it) => it.checkVisibility()).map((it) => {script})")

    def texts(self, selector):
        return self.each(selector, "it.textContent")

    def text(self, selector):
        text, = self.texts(selector)
        return text

    def box(self, selector):
        box, = self.each(selector, "(it.scrollIntoView({block: 'nearest'}),"
                         " it.getBoundingClientRect().toJSON())")
        return box

    def span(self):
        return amount(self.text("#span"))

    def window(self):
        """The times in view, which the address has shortly after a change. Empty for all."""
        address = self.run("new Promise((done) => setTimeout(() => done(location.hash), 130))")
        return tuple(map(int, re.findall(r"\d+", address)))

    def show(self, start, end):
        self.run(f"new Promise((done) => {{ onhashchange = () => done();"
                 f" location.hash = 'from={start}&to={end}'; }})")

    def lane_y(self, name):
        """The middle of a lane, in the window."""
        self.box("#plot")
        middles = self.each("#headings .lane", "[it.title, it.getBoundingClientRect().y"
                            " + it.offsetHeight / 2]")
        return next(y for title, y in middles if title.startswith(f"{name} on"))

    def hover(self, x, y):
        """The sections of the tooltip there, each as its facts and its "title"."""
        self.browser("mouse.move", x, y)
        return self.each("#tooltip > div", """({
            title: it.querySelector("h3").textContent, remark: it.querySelector("p")?.textContent,
            ...Object.fromEntries([...it.querySelectorAll("dt")].map(
                (name) => [name.textContent, name.nextSibling.textContent]))})""")

    def hover_lane(self, name, across=0.5):
        plot = self.box("#plot")
        return self.hover(plot["x"] + across * plot["width"], self.lane_y(name))

    def find(self, words):
        """Searches, and goes to the longest. Gives the number found."""
        self.browser("fill", "#search", words)
        found = int(self.text("#found").split()[0].replace(",", ""))
        self.browser("press", "#search", "Enter")
        return found

    def colours(self, x, top, height):
        """Of one column of the lanes' pixels, as "#rrggbb"."""
        data = self.run(f"""{{
            const copy = new OffscreenCanvas(1, {height}).getContext("2d");
            copy.drawImage(document.querySelector("#plot"), {-x}, {-top});
            return [...copy.getImageData(0, 0, 1, {height}).data]; }}""")
        return [f"#{bytes(data[at:at + 3]).hex()}" for at in range(0, len(data), 4)]

    def colour(self, name):
        return self.run(f"getComputedStyle(document.body).getPropertyValue('--{name}')")

    def table(self, report):
        self.browser("click", f"#report-names button:text-is('{report}')")
        return self.rows()

    def rows(self):
        """Of the first table, with the exact values that the cells' titles give, by key."""
        keys = self.each(".report:first-child th", "it.dataset.key")
        rows = self.each(".report:first-child tbody tr", "[...it.cells].map((cell) => cell.title)")
        return [dict(zip(keys, row)) for row in rows]

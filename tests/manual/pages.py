"""The README, the manual and the examples' READMEs, as sections with blocks of code."""

import re
import textwrap
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PART = re.compile(
    r"^#+ (?P<heading>[^\n]+)"
    r"|^```(?P<language>\w*)\n(?P<fenced>.*?)^```"
    r"|(?<=\n\n)(?P<indented>(?:    [^\n]*\n)+)",
    re.MULTILINE | re.DOTALL,
)
# An indented block names no language. It is commands if it begins with a path or a known program.
COMMAND = re.compile(r"\S*/|(aotc|cc|cmake|make|pip|python3?|sudo) |[A-Z_]+=")


@dataclass(frozen=True)
class Block:
    language: str
    text: str

    def commands(self):
        """Of a shell block: each on one line, without its comment."""
        lines = re.sub(r"\s*\\\n\s*", " ", self.text).splitlines()
        return [command for line in lines if (command := re.sub(r"(^|\s+)#.*", "", line))]


@dataclass(frozen=True)
class Section:
    page: Path  # from the top of the checkout
    heading: str  # empty under the page's title
    blocks: list[Block]

    def __str__(self):
        return f"{self.page}#{anchor(self.heading)}".rstrip("#")

    @property
    def folder(self):
        """Where its reader stands."""
        is_local = re.search(r"[Ii]n\s+this\s+folder", (ROOT / self.page).read_text())
        return self.page.parent if is_local else Path()


def anchor(heading):
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


def all_pages():
    """In the order that the README gives them, so a page may use what an earlier one made."""
    readme = (ROOT / "README.md").read_text()
    places = {name: i for i, name in enumerate(re.findall(r"\(docs/([\w-]+\.md)\)", readme))}
    manual = sorted(ROOT.glob("docs/*.md"), key=lambda p: (places.get(p.name, len(readme)), p))
    pages = [ROOT / "README.md", *manual, *sorted(ROOT.glob("examples/*/README.md"))]
    return [page.relative_to(ROOT) for page in pages]


def sections_of(page):
    sections = []
    for part in PART.finditer((ROOT / page).read_text()):
        if part["heading"]:
            sections.append(Section(page, part["heading"] if sections else "", []))
        elif part["indented"]:
            text = textwrap.dedent(part["indented"])
            sections[-1].blocks.append(Block("sh" if COMMAND.match(text) else "text", text))
        else:
            sections[-1].blocks.append(Block(part["language"], part["fenced"]))
    return sections


def all_sections():
    return [section for page in all_pages() for section in sections_of(page) if section.blocks]


def prose_of(page):
    return PART.sub("", (ROOT / page).read_text())

"""The code in the docs runs, and the reference follows the catalogue."""

import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT, cli

import islands
from islands.config.reference import families, settings_of

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(python|toml|text)\n(.*?)^```", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"\]\((?!https?:)([^)#]+)")


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda page: page.name
)
def test_the_code_on_each_page_runs(page):
    """A block that starts with a file's name is that file. The other blocks make one script."""
    script = []
    for language, code in BLOCK.findall(page.read_text()):
        if named := re.match(r"# (\w+\.(py|toml|inp))\n", code):
            Path(named[1]).write_text(code)
        elif language != "text":
            assert language == "python", "a TOML block starts with its file's name"
            script.append(code)
    Path("page.py").write_text("\n".join(script))
    runpy.run_path("page.py")
    for config in set(Path().glob("*.toml")) - {Path("study.toml")}:
        assert islands.run(config, stop={"generations": 1}).status == "finished"


def test_links_lead_somewhere():
    prose = {page: BLOCK.sub("", page.read_text()) for page in PAGES}
    links = [(page, target) for page in PAGES for target in LINK.findall(prose[page])]
    assert links
    assert [(page.name, to) for page, to in links if not (page.parent / to).exists()] == []


def test_the_reference_page_is_current():
    assert (ROOT / "docs" / "reference.md").read_text() == cli("list", "--markdown").stdout


def test_every_setting_of_every_table_and_part_has_a_line_of_its_own():
    parts = [part for family in families().values() for part in family.kinds.values()]
    meanings = {(part, each.name): each.meaning for part in parts for each in settings_of(part)}
    assert meanings and [key for key, meaning in meanings.items() if not meaning] == []
    assert "|  |\n" not in (ROOT / "docs" / "reference.md").read_text()


def test_the_api_page_is_current_and_has_every_public_name():
    page = (ROOT / "docs" / "api.md").read_text()
    written = subprocess.check_output([sys.executable, ROOT / "docs" / "write_api.py"], text=True)
    assert page == written
    assert [name for name in islands.__all__ if f"`{name}" not in page] == []


def test_the_architecture_page_uses_the_names_in_the_code():
    page = (ROOT / "docs" / "architecture.md").read_text()
    package = ROOT / "src" / "islands"
    source = "".join(path.read_text() for path in package.rglob("*.py"))
    for path in re.findall(r"`(\w+/[\w/]+\.py)`", page):
        assert (package / path).exists() or (ROOT / path).exists(), path

    members = re.findall(r"`([A-Z]\w+)\.(\w+)`", page)
    assert len(members) > 20
    for owner, member in members:
        body = re.search(rf"^class {owner}\b.*?(?=^\S|\Z)", source, re.MULTILINE | re.DOTALL)
        assert body and re.search(rf"^    (def )?{member}\b", body[0], re.MULTILINE), (
            owner,
            member,
        )

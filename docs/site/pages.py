"""The pages of the manual's site, as MkDocs hooks.

The site has the layout of the repository, so a relative link works both there and on a git host. A git host also shows
notebooks and folders, so the site gets a page for each of those.
"""

import json
import re
from pathlib import Path

import click
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

import combiner
from combiner.cli.main import cli

ROOT = Path(__file__).resolve().parents[2]
PUBLISHED = ("README.md", "CHANGELOG.md", "docs/*.*", "plots/*.*", "examples/*.*", "examples/*/*.yaml")
LINK = re.compile(r"(?<=\]\()[^)#:]+(?=[#)])")
GENERATED = {"Commands and options": "docs/options.md", "API reference": "docs/reference.md"}


def on_files(files: Files, config: MkDocsConfig) -> Files:
    for file in list(files):
        if file.src_dir == config.docs_dir:
            files.remove(file)
    paths = sorted(path.relative_to(ROOT) for pattern in PUBLISHED for path in ROOT.glob(pattern))
    paths = [path for path in paths if "tutorial_files" not in path.parts]
    for path in paths:
        files.append(File(path.as_posix(), str(ROOT), config.site_dir, config.use_directory_urls))

    pages = dict(zip(GENERATED.values(), (options_page(), reference_page()), strict=True))
    pages |= {path.with_suffix(".md").as_posix(): notebook_page(path) for path in paths if path.suffix == ".ipynb"}
    for folder in {path.parent for path in paths} - {Path()}:
        pages[f"{folder.as_posix()}/index.md"] = folder_page(folder, paths)
    for name, text in pages.items():
        files.append(File.generated(config, name, content=text))

    config.nav = navigation()
    return files


def on_page_markdown(markdown: str, page: Page, **_: object) -> str:
    """Lead links to a folder or a notebook to the page that shows it."""
    source = Path(page.file.src_uri)

    def target(link: re.Match[str]) -> str:
        if (ROOT / source.parent / link[0]).is_dir():
            return f"{link[0].rstrip('/')}/index.md"
        if link[0].endswith(".ipynb") and link[0] != source.with_suffix(".ipynb").name:
            return link[0].removesuffix(".ipynb") + ".md"
        return link[0]

    return LINK.sub(target, markdown)


def navigation() -> list[dict[str, object]]:
    """The parts and pages of the README's table, with the generated references."""
    parts: list[dict[str, object]] = [{"Overview": "README.md"}]
    for part, links in re.findall(r"^\| (.+?) \| (\[.+)", (ROOT / "README.md").read_text("utf-8"), re.MULTILINE):
        pages = {title: path.replace(".ipynb", ".md") for title, path in re.findall(r"\[(.+?)\]\((.+?)\)", links)}
        pages = GENERATED | pages if part == "Reference" else pages
        parts.append({part: [{title: path} for title, path in pages.items()]})
    return parts


def options_page() -> str:
    """The help of the program and of each command."""
    program = click.Context(cli, info_name="combiner", terminal_width=110)
    blocks = ["# Commands and options", f"```text\n{cli.get_help(program)}\n```"]
    for name, command in sorted(cli.commands.items()):
        blocks += [f"## {name}", f"```text\n{command.get_help(click.Context(command, program, name))}\n```"]
    return "\n\n".join(blocks)


def reference_page() -> str:
    """Every public name: first the functions and the two classes that most programs start from."""
    names = [name for name in combiner.__all__ if not name.startswith("_")]
    names.sort(key=lambda name: (name != "load", name not in ("Combination", "Measurement"), name[0].isupper(), name))
    introduction = "These are all the names that `import combiner` offers. [Python](python.md) shows how to use them."
    return "\n\n".join(["# API reference", introduction, *(f"::: combiner.{name}" for name in names)])


def notebook_page(path: Path) -> str:
    """The cells of a notebook, with their stored output."""
    blocks = []
    for cell in json.loads((ROOT / path).read_text("utf-8"))["cells"]:
        source = "".join(cell["source"])
        blocks.append(f"```python\n{source}\n```" if cell["cell_type"] == "code" else source)
        for output in cell.get("outputs", ()):
            data = output.get("data", {})
            if "image/png" in data:
                blocks.append(f"![The figure that this cell draws](data:image/png;base64,{data['image/png'].strip()})")
            else:
                text = "".join(output.get("text") or data["text/plain"]).rstrip()
                blocks.append(f'```text title="Output"\n{text}\n```')
    return "\n\n".join([*blocks, f"[Download this notebook]({path.name})"])


def folder_page(folder: Path, paths: list[Path]) -> str:
    """The files in a folder, with its pictures shown."""
    blocks = [f"# {folder.as_posix()}/"]
    for name in (path.relative_to(folder).as_posix() for path in paths if folder in path.parents):
        blocks.append(f"[`{name}`]({name})")
        if name.endswith(".png"):
            blocks.append(f"![{name}]({name})")
    return "\n\n".join(blocks)

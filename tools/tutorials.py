"""Run the tutorials as they are written, and copy the figures that they make into docs/figures.

This needs `make extras`, pdflatex, and Poppler's pdftoppm.
"""

import argparse
import contextlib
import io
import os
import re
import shlex
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from PIL import Image, ImageOps

from bagspace.utils.files import atomic_path

ROOT = Path(__file__).resolve().parents[1]
_BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
_FILE = re.compile(r"# (\w+\.(?:py|yaml))\n")
# What a command that is run in the root of a clone finds there.
_WORKFLOW = ("Snakefile", "rules", "config", "profiles", "data")
# Each figure's name in the docs, and its file in the folder where the tutorial ends.
_FIGURES = {
    "reproduce-the-paper": {
        "paper_curves": "results/published/figures/figure7_learning_curves.png",
    },
    "analyse-a-cohort": {
        "cohort_ranking": "comparison/figures/ranking.png",
        "cohort_drivers": "comparison/figures/drivers.png",
        "cohort_explanation": "why/explanation.png",
    },
    "start-from-raw-objects": {"photos_regions": "why/images/tray41.png"},
    "benchmark-a-new-method": {
        "benchmark_table": "ranking.pdf",
        "benchmark_ranks": "results/deep/figures/ranking.png",
    },
}
_WIDEST = 1600


def blocks(page: Path) -> list[tuple[str, str]]:
    """Return the language and the text of each fenced block."""
    return _BLOCK.findall(page.read_text(encoding="utf-8"))


def follow(page: Path, run: Callable[[list[str]], str]) -> str:
    """Do what a page says, starting in the current folder, and return all that was printed.

    The folder must be empty, and stands in for a clone. A block that opens with `# name.py` or
    `# name.yaml` is saved under that name. `run` takes a command's words and returns its output.
    """
    for name in _WORKFLOW:
        Path(name).symlink_to(ROOT / name)
    printed, variables = io.StringIO(), {"__name__": "example"}
    for language, block in blocks(page):
        if file := _FILE.match(block):
            Path(file[1]).write_text(block, encoding="utf-8")
        elif language == "python":
            with contextlib.redirect_stdout(printed):
                exec(compile(block, page, "exec"), variables)
        elif language == "sh":
            for line in block.replace("\\\n", "").splitlines():
                match shlex.split(line, comments=True):
                    case ["source", ".venv/bin/activate"]:
                        pass
                    case ["cd", folder]:
                        os.chdir(folder)
                    case words:
                        printed.write(run(words))
    return printed.getvalue()


def output_of(words: list[str]) -> str:
    """Run a program, and return what it printed. If it fails, that is the error's message."""
    done = subprocess.run(
        words, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    if done.returncode:
        raise RuntimeError(f"`{shlex.join(words)}` failed:\n{done.stdout}")
    return done.stdout


def _show(words: list[str]) -> str:
    """No figure needs the commands of `make`, which install or run whole studies."""
    if words[0] != "make" and words[:2] != ["bagspace", "verify"]:
        print(f"$ {shlex.join(words)}\n{output_of(words)}", flush=True)
    return ""


def _shrink(source: Path, target: Path) -> None:
    """Save a small PNG file. Of a PDF file, it shows the printed part of the page."""
    if is_page := source.suffix == ".pdf":
        output_of(["pdftoppm", "-png", "-singlefile", "-r", "170", str(source), source.stem])
    with Image.open(f"{source.stem}.png" if is_page else source) as opened:
        image = opened.convert("RGB")
    if is_page:
        image = ImageOps.expand(image.crop(ImageOps.invert(image).getbbox()), 24, "white")
    image.thumbnail((_WIDEST, _WIDEST), Image.Resampling.LANCZOS)
    with atomic_path(target) as scratch:
        image.quantize(dither=Image.Dither.NONE).save(scratch, optimize=True)


def _main() -> None:
    parser = argparse.ArgumentParser("python -m tools.tutorials", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"some of {', '.join(_FIGURES)}; by default all")
    names = parser.parse_args().names or list(_FIGURES)
    if unknown := set(names) - set(_FIGURES):
        parser.error(f"there is no tutorial {min(unknown)}")
    for name in names:
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            follow(ROOT / f"docs/tutorials/{name}.md", _show)
            for figure, source in _FIGURES[name].items():
                _shrink(Path(source), ROOT / f"docs/figures/tutorial_{figure}.png")


if __name__ == "__main__":
    _main()

"""The part of `bagspace explain` that shows photos, paragraphs and conformers."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from bagspace.cli._outputs import (
    Inputs,
    check_file,
    check_replaceable,
    is_replaceable,
    picture_with,
)
from bagspace.io.errors import counted
from bagspace.utils.console import say, show_table, tell

if TYPE_CHECKING:
    from bagspace.bags import Bags
    from bagspace.models import Explanation

_PAGE, _SDF, _PICTURES = "paragraphs.html", "conformers.sdf", "images"
# These bytes show that `explain` wrote a file, so that it may be replaced.
_MARKS = {_PAGE: b'content="bagspace explain"', _SDF: b"<bagspace_rank>"}
_LONGEST_PRINTED = 200


def _is_ours(path: Path) -> bool:
    if path.name not in _MARKS:
        return picture_with()(path)
    with path.open("rb") as file:
        return _MARKS[path.name] in file.read(2**20)


@dataclass(frozen=True)
class Objects:
    """The output that shows the instances themselves, if the bags were made from raw objects.

    Its `name` in the folder `out` is `_PAGE`, `_SDF`, `_PICTURES`, or None for other bags. `root`
    is the folder that holds the original images.
    """

    out: Path
    name: str | None
    root: Path | None = None

    @classmethod
    def of(
        cls, bags: "Bags", file: Path, images: Path | None, out: Path, inputs: Inputs
    ) -> "Objects":
        """Choose the output and check now that it can be written, since explaining takes long."""
        from bagspace.io.raw import record
        from bagspace.io.raw.molecules import require_rdkit
        from bagspace.models.objects import image_paths

        names = {record.TEXT: _PAGE, record.CONFORMER: _SDF, record.IMAGE_DIGEST: _PICTURES}
        if not (name := next((names[n] for n in bags.annotations or () if n in names), None)):
            return cls(out, None)
        paths, root = [out / name], None
        if name == _SDF:
            require_rdkit()
        if name == _PICTURES:
            paths = [*image_paths(bags.ids.tolist(), out / name).values()]
            root = file if file.is_dir() else file.parent
            if record.is_embedded(file):
                root = (file / (record.read_manifest(file).images or ".")).resolve()
            root = images or root
        for path in paths:
            check_file(path, [*inputs, root if root and file.is_dir() else None])
            check_replaceable(path, _is_ours, "explain")
        return cls(out, name, root)

    def write(self, found: list["Explanation"], drawn: list["Explanation"], top: int) -> None:
        """Replace what an earlier explanation left, and say what there is to look at."""
        from bagspace.io.raw.record import TEXT
        from bagspace.models import objects
        from bagspace.models.wording import short, signed

        out, written = self.out, [self.out / str(self.name)]
        if self.name == _PAGE:
            objects.write_paragraphs(found, out / _PAGE)
            tops = ((why, why.top_instances(1)[0]) for why in drawn)
            rows = (
                (
                    why.bag,
                    signed(why.departures[i]),
                    short(why.annotations[TEXT][i], _LONGEST_PRINTED),
                )
                for why, i in tops
            )
            say()
            show_table(["Bag", "Value", "The most decisive paragraph"], rows, right=[1])
            say()
            say(f"The paragraphs of every bag are in {out / _PAGE}")
        elif self.name == _SDF:
            objects.write_conformers(found, top, out / _SDF)
            say(f"Each molecule's most decisive conformers are in {out / _SDF}")
        elif self.root:
            paths = objects.image_paths([why.bag for why in found], out / _PICTURES)
            written = objects.draw_images(drawn, self.root, top, paths, partial(tell, "warning"))
            others = " To see another bag, name it with --only." if len(drawn) < len(found) else ""
            if written:
                say(
                    f"{out / _PICTURES} shows the images of {counted(len(written), 'bag')}.{others}"
                )
        for path in {*(out / name for name in _MARKS), *(out / _PICTURES).glob("*.png")}:
            if path not in written and path.is_file() and is_replaceable(path, _is_ours):
                path.unlink()

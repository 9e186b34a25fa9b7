"""Molecules: a molecule and its conformers, with its scaffold and its fingerprint."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from bagspace.io.errors import ReadError, quoted
from bagspace.io.raw.objects import Encoded, Part
from bagspace.io.raw.record import CONFORMER, FINGERPRINT
from bagspace.utils.validation import import_extra

ENCODER = "RDKit"
SCAFFOLD, ACYCLIC = "murcko_scaffold", "acyclic"
_CONFORMERS, _DISTINCT_ANGSTROMS = 10, 0.5
_RADIUS, _BITS = 2, 1024
_SHAPE = ("PMI1", "PMI2", "PMI3", "NPR1", "NPR2", "RadiusOfGyration", "InertialShapeFactor")
_SHAPE += ("Eccentricity", "Asphericity", "SpherocityIndex", "PBF")  # type: ignore[assignment]
# USRCAT has three moments of the distances from four points to each of five sets of atoms.
_USRCAT = [
    f"{atoms}_{point}_{moment}"
    for atoms in ("all", "hydrophobic", "aromatic", "acceptor", "donor")
    for point in ("ctd", "cst", "fct", "ftf")
    for moment in ("mean", "spread", "skew")
]


def rdkit(module: str = "Chem") -> Any:
    import_extra("rdkit", "chem", "Working with molecules")
    return import_extra(f"rdkit.{module}", "chem", "Working with molecules")


def parent(part: Part) -> Any:
    """The largest organic fragment, uncharged where possible, with its atoms in canonical order.

    So a molecule has the same features as any salt of it, however its SMILES is written.
    """
    chem, standard = rdkit(), rdkit("Chem.MolStandardize.rdMolStandardize")
    settings = chem.SmilesParserParams()
    settings.parseName = False  # Or all that follows a space would be taken for a name.
    with rdkit("rdBase").BlockLogs():
        molecule = chem.MolFromSmiles(part.content, settings)
        if molecule and molecule.GetNumAtoms():
            largest = standard.LargestFragmentChooser(preferOrganic=True).choose(molecule)
            molecule = chem.MolFromSmiles(chem.MolToSmiles(standard.Uncharger().uncharge(largest)))
    if not (molecule and molecule.GetNumAtoms()):
        raise ReadError(f"{part.place}: {quoted(part.content)} is not a valid SMILES")
    return molecule


class MoleculeEncoder:
    """Describes the shape of each conformer, and where its pharmacophoric atoms lie."""

    feature_names: list[str] | None = [*_USRCAT, *_SHAPE]  # noqa: RUF012

    def __init__(self) -> None:
        self._morgan = rdkit("Chem.rdFingerprintGenerator").GetMorganGenerator(
            radius=_RADIUS, fpSize=_BITS, includeChirality=True
        )

    def encode(self, parts: Iterable[Part]) -> Iterator[Encoded | ValueError]:
        for part in parts:
            try:
                with rdkit("rdBase").BlockLogs():
                    found: Encoded | ValueError = self._instances(parent(part))
            except (ValueError, RuntimeError) as error:
                cause = " ".join(str(error).split())[:100]
                found = ReadError(f"{part.place}: {quoted(part.content)} has no 3-D shape: {cause}")
            yield found

    def _instances(self, molecule: Any) -> Encoded:
        chem, describe = rdkit(), rdkit("Chem.rdMolDescriptors")
        solid, features, lines = _with_conformers(molecule), [], []
        for number in [conformer.GetId() for conformer in solid.GetConformers()]:
            # A copy for each, since RDKit keeps a molecule's moments of inertia once it has them.
            alone = chem.Mol(solid, confId=number)
            shape = [getattr(describe, f"Calc{name}")(alone) for name in _SHAPE]
            features.append([*describe.GetUSRCAT(alone), *shape])
            only_coords = chem.SmilesWriteParams(), chem.CXSmilesFields.CX_COORDS
            lines.append(chem.MolToCXSmiles(alone, *only_coords))
        if not np.isfinite(features).all():
            raise ValueError("a descriptor is undefined")
        scaffold = rdkit("Chem.Scaffolds.MurckoScaffold").MurckoScaffoldSmiles(mol=molecule)
        bits = self._morgan.GetFingerprintAsNumPy(molecule).tolist()
        columns = {SCAFFOLD: scaffold or ACYCLIC}
        columns |= {f"{FINGERPRINT}{index}": bit for index, bit in enumerate(bits)}
        return Encoded(np.array(features, np.float32), {CONFORMER: lines}, columns=columns)


def _with_conformers(molecule: Any) -> Any:
    geometry, solid = rdkit("Chem.rdDistGeom"), rdkit().AddHs(molecule)
    settings = geometry.ETKDGv3()
    settings.randomSeed, settings.pruneRmsThresh, settings.numThreads = 1, _DISTINCT_ANGSTROMS, 0
    # A start from random coordinates is slower, and succeeds for large flexible molecules.
    for settings.useRandomCoords in (False, True):
        if len(geometry.EmbedMultipleConfs(solid, _CONFORMERS, settings)):
            return solid
    raise ValueError("RDKit finds no conformer")


def sdf_record(cxsmiles: str, title: str, fields: dict[str, Any]) -> str:
    """One conformer as an entry of an SDF file. The texts must hold no line breaks."""
    chem = rdkit()
    settings = chem.SmilesParserParams()
    settings.removeHs = False
    molecule = chem.MolFromSmiles(cxsmiles, settings)
    molecule.GetConformer().Set3D(True)
    molecule.ClearProp("_CXSMILES_Data")
    molecule.SetProp("_Name", title)
    for name, value in fields.items():
        molecule.SetProp(name, str(value))
    return str(chem.SDWriter.GetText(molecule))

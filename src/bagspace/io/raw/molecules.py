"""Molecules: a molecule and its conformers, with its scaffold and its fingerprint."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from bagspace.io.errors import ReadError, quoted
from bagspace.io.raw.objects import Encoded, RawObject
from bagspace.io.raw.record import CONFORMER, FINGERPRINT
from bagspace.utils.validation import import_extra

ENCODER = "RDKit"
SCAFFOLD, ACYCLIC = "murcko_scaffold", "acyclic"
_CONFORMERS, _DISTINCT_ANGSTROMS = 10, 0.5
_RADIUS, _BITS = 2, 1024
# The skew of two atoms is 0, but RDKit returns the cube root of its rounding error. If no training
# molecule has more, z-scoring would blow that up, and put any molecule with three far from all.
_ROUNDING_ERROR = 1e-3
_SHAPE = [
    *("PMI1", "PMI2", "PMI3", "NPR1", "NPR2", "RadiusOfGyration", "InertialShapeFactor"),
    *("Eccentricity", "Asphericity", "SpherocityIndex", "PBF"),
]
# USRCAT has three moments of the distances from four points to each of five sets of atoms.
_USRCAT = [
    f"{atoms}_{point}_{moment}"
    for atoms in ("all", "hydrophobic", "aromatic", "acceptor", "donor")
    for point in ("ctd", "cst", "fct", "ftf")
    for moment in ("mean", "spread", "skew")
]
FEATURE_NAMES = [*_USRCAT, *_SHAPE]


def require_rdkit() -> None:
    """Say how to install RDKit if it is missing. Call this before the other functions."""
    import_extra("rdkit", "chem", "Working with molecules")


def parent(item: RawObject) -> Any:
    """The largest organic fragment, uncharged where possible, with its atoms in canonical order.

    So a molecule has the same features as any salt of it, however its SMILES is written.
    """
    from rdkit import Chem, rdBase
    from rdkit.Chem.MolStandardize.rdMolStandardize import LargestFragmentChooser, Uncharger

    settings = Chem.SmilesParserParams()
    settings.parseName = False  # Otherwise all that follows a space would be taken for a name.
    with rdBase.BlockLogs():
        molecule = Chem.MolFromSmiles(item.content, settings)
        if molecule and molecule.GetNumAtoms():
            largest = LargestFragmentChooser(preferOrganic=True).choose(molecule)
            molecule = Chem.MolFromSmiles(Chem.MolToSmiles(Uncharger().uncharge(largest)))
    if not (molecule and molecule.GetNumAtoms()):
        raise ReadError(f"{item.place}: {quoted(item.content)} is not a valid SMILES")
    return molecule


class MoleculeEncoder:
    """Describes the shape of each conformer, and where its pharmacophoric atoms lie."""

    def encode(self, objects: Iterable[RawObject]) -> Iterator[Encoded | ValueError]:
        from rdkit import rdBase

        for item in objects:
            try:
                with rdBase.BlockLogs():
                    found: Encoded | ValueError = self._instances(parent(item))
            except (ValueError, RuntimeError) as error:
                cause = " ".join(str(error).split())[:100]
                found = ReadError(
                    f"{item.place}: no 3-D shape could be computed for {quoted(item.content)} "
                    f"({cause})"
                )
            yield found

    def _instances(self, molecule: Any) -> Encoded:
        from rdkit import Chem
        from rdkit.Chem import rdMolDescriptors
        from rdkit.Chem.rdFingerprintGenerator import GetMorganGenerator
        from rdkit.Chem.Scaffolds.MurckoScaffold import MurckoScaffoldSmiles

        solid, features, lines = _with_conformers(molecule), [], []
        for number in [conformer.GetId() for conformer in solid.GetConformers()]:
            # A copy for each, since RDKit keeps a molecule's moments of inertia once it has them.
            alone = Chem.Mol(solid, confId=number)
            shape = [getattr(rdMolDescriptors, f"Calc{name}")(alone) for name in _SHAPE]
            moments = np.array(rdMolDescriptors.GetUSRCAT(alone))
            moments[np.abs(moments) < _ROUNDING_ERROR] = 0
            features.append([*moments, *shape])
            only_coords = Chem.SmilesWriteParams(), Chem.CXSmilesFields.CX_COORDS
            lines.append(Chem.MolToCXSmiles(alone, *only_coords))
        if not np.isfinite(features).all():
            raise ValueError("a descriptor is undefined")
        morgan = GetMorganGenerator(radius=_RADIUS, fpSize=_BITS, includeChirality=True)
        bits = morgan.GetFingerprintAsNumPy(molecule).tolist()
        columns = {SCAFFOLD: MurckoScaffoldSmiles(mol=molecule) or ACYCLIC}
        columns |= {f"{FINGERPRINT}{index}": bit for index, bit in enumerate(bits)}
        return Encoded(np.array(features, np.float32), {CONFORMER: lines}, columns=columns)


def _with_conformers(molecule: Any) -> Any:
    from rdkit import Chem
    from rdkit.Chem import rdDistGeom

    solid, settings = Chem.AddHs(molecule), rdDistGeom.ETKDGv3()
    settings.randomSeed, settings.pruneRmsThresh, settings.numThreads = 1, _DISTINCT_ANGSTROMS, 0
    # A start from random coordinates is slower, and succeeds for large flexible molecules.
    for settings.useRandomCoords in (False, True):
        if len(rdDistGeom.EmbedMultipleConfs(solid, _CONFORMERS, settings)):
            return solid
    raise ValueError("RDKit finds no conformer")


def sdf_record(cxsmiles: str, title: str, fields: dict[str, Any]) -> str:
    """One conformer as an entry of an SDF file. The texts must hold no line breaks."""
    from rdkit import Chem

    settings = Chem.SmilesParserParams()
    settings.removeHs = False
    molecule = Chem.MolFromSmiles(cxsmiles, settings)
    molecule.GetConformer().Set3D(True)
    molecule.ClearProp("_CXSMILES_Data")
    molecule.SetProp("_Name", title)
    for name, value in fields.items():
        molecule.SetProp(name, str(value))
    return str(Chem.SDWriter.GetText(molecule))

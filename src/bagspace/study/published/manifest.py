"""The folder of a published study, and the rules for ranking a new method against it.

The Snakefile reads this, so it imports nothing heavy.
"""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bagspace.datasets.registry import AS_PUBLISHED, registry
from bagspace.experiments import declared_experiments
from bagspace.experiments.comparison import COMPARISON
from bagspace.study.provenance.summary import read_provenance
from bagspace.study.yaml_reader import ConfigError
from bagspace.utils.files import PathLike, project_file, read_project_yaml

FORMAT_VERSION = 2
MANIFEST = "study.json"
SCORES = "scores.csv.gz"
REDRAWN = Path("results/published")
PAPER = "paper"
# The studies that come with bagspace, by the name that `published_study` takes.
STUDIES = {PAPER: "data/published", "benchmark": "data/benchmark", "pathology": "data/pathology"}
# These shaped AutoMIL's first views, and its defaults for regression and survival.
_SHAPED_EARLIER_AUTOMIL = (
    *("musk2", "tiger", "elephant"),
    *("thrombin", "tcga_kirc_survival", "tcga_kirp_survival"),
)
_OUTDATED = (
    "The published scores there are from folds that bagspace no longer draws, so new scores "
    "cannot be compared with them."
)


@dataclass(frozen=True)
class Manifest:
    """What redrawing and ranking need beside the fold scores.

    Attributes
    ----------
    protocol : dict
        The comparison's `seed`, `folds`, `repeats` and `scaling`.
    methods : list of str
        The methods of the comparison.
    splits : dict
        For each dataset of the comparison, its `folds`, its `scaling`, its `splits` and `group`
        if they were given, and `digests` of its splits, one for each repeat.
    contexts : dict
        The context of each report.
    summaries, properties : list of dict
        The rows of Tables 1 and 4, unrounded.
    outdated : list of str
        The datasets whose folds bagspace no longer draws as it did then.
    """

    protocol: dict[str, Any]
    methods: list[str]
    splits: dict[str, dict[str, Any]]
    contexts: dict[str, dict[str, Any]]
    summaries: list[dict[str, Any]]
    properties: list[dict[str, Any]]
    outdated: list[str] = field(default_factory=list)

    @property
    def comparison(self) -> dict[str, Any]:
        """The context of its comparison."""
        return self.contexts.get(COMPARISON.name, {})

    def check(self, name: str, wanted: Mapping[str, Any]) -> None:
        """Refuse any part of the protocol that the dataset was not run with."""
        if name not in self.splits:
            raise ConfigError(
                f"published: there are no published scores for the dataset {name!r}. "
                f"Choose from {', '.join(self.splits)}."
            )
        theirs = self.protocol | self.splits[name]
        for key in ("splits", "group", "feature_kind"):
            if wanted.get(key) != (given := theirs.get(key)):
                how = f"with `{key}: {given}`" if given else f"without `{key}`"
                raise ConfigError(f"published: {name} was run {how}, and so must this study be.")
        for key in ("seed", "folds", "scaling"):
            if wanted[key] != theirs[key]:
                raise ConfigError(
                    f"published: {name} was run with `{key}: {theirs[key]}`, so its scores cannot "
                    f"be compared with ones from `{key}: {wanted[key]}`."
                )
        if wanted["repeats"] > theirs["repeats"]:
            raise ConfigError(
                f"published: {name} was run with `repeats: {theirs['repeats']}`, so there is "
                f"nothing to compare {wanted['repeats']} repeats with."
            )

    def notices(self, used: Collection[str], skipped: Collection[str]) -> list[str]:
        """Say where ranking against these scores departs from a study's defaults."""
        notices = []
        if any(self.splits.get(name, {}).get("scaling") == "dataset" for name in used):
            notices.append(
                "The published scores were measured with scaling over all bags, test bags "
                "included, so your methods are scaled so too. To scale each fold on its training "
                "bags, list the other methods in place of `published: true`."
            )
        if outdated := [name for name in skipped if name in self.outdated]:
            notices.append(f"Skipping {', '.join(outdated)}. {_OUTDATED}")
        return notices


def published_folder(config: Mapping[str, Any]) -> Path:
    """Where a config looks for the published study."""
    packaged = project_file(STUDIES[config.get("published_study", PAPER)])
    return Path(config.get("published_folder") or packaged).expanduser()


def read_manifest(folder: PathLike) -> Manifest:
    """Read the manifest of a folder that `export_published` wrote."""
    path = Path(folder, MANIFEST)
    try:
        record = json.loads(path.read_bytes())
        if (version := record.pop("version")) <= FORMAT_VERSION:
            return Manifest(**record) if version > 1 else _from_version_1(Manifest(**record))
    except (FileNotFoundError, NotADirectoryError):
        raise ConfigError(
            f"{folder} holds no published study: it has no {MANIFEST}. A study's target "
            "`export_published` writes such a folder."
        ) from None
    except (ValueError, KeyError, TypeError, AttributeError):
        raise ConfigError(f"{path} is damaged") from None
    raise ConfigError(f"{path} was written by a newer bagspace")


def published_run(config: Mapping[str, Any]) -> dict[str, Any]:
    """What a table must say of the study that a config ranks its methods against."""
    provenance = read_provenance(published_folder(config))
    statistics = read_project_yaml(project_file("config/benchmark.yaml"))["statistics"]
    return {
        "name": provenance["study"],
        "version": provenance["bagspace"],
        "scaling": config["scaling"],
        "has_given_splits": all("splits" in entry for entry in config["datasets"]),
        "shaped_automil": [*statistics["development"], *_SHAPED_EARLIER_AUTOMIL],
    }


def report_to_redraw(source: Path, stem: str) -> str:
    """The report of the study in `source` that has a table or figure, such as `figures/noise`.

    It is refused if `REDRAWN` holds another study, whose page and provenance would not describe it.
    """
    reports = {
        shown: report
        for report, context in read_manifest(source).contexts.items()
        for view in declared_experiments()[report].all_views
        if view.applies_to(context)
        for shown in view.stems
    }
    if stem not in reports:
        kind, _, name = stem.partition("/")
        known = ", ".join(Path(other).name for other in reports if other.startswith(kind))
        raise ConfigError(f"The published study has no {name}. Its {kind} are {known}")
    there, ours = REDRAWN / "provenance.json", source / "provenance.json"
    if there.exists() and json.loads(there.read_bytes()) != json.loads(ours.read_bytes()):
        raise ConfigError(
            f"{REDRAWN} holds another published study. Delete that folder, or replace it with the "
            "target `published`"
        )
    return reports[stem]


def _from_version_1(manifest: Manifest) -> Manifest:
    """Say in today's words how its datasets were split.

    `splits: published` then left patients on both sides. Cross-validation parted the copies of a
    bag, and dealt patients into other folds than it does now.
    """
    infos = registry()
    for name, own in manifest.splits.items():
        if "splits" in own:
            if own["splits"] == "published" and infos[name].has_patients:
                own["group"] = "none"
            own["splits"] = "published"
        elif infos[name].has_patients or infos[name].has_copies:
            manifest.outdated.append(name)
    return manifest


def apply_published(config: dict[str, Any]) -> None:
    """Add to a config the settings that `published: true` implies, unless it gives its own."""
    if config.get("published") is not True:
        return
    manifest = read_manifest(published_folder(config))
    if not manifest.splits:
        raise ConfigError("published: the published study has no comparison on a benchmark")
    datasets = [
        {"name": name} | {key: own[key] for key in ("splits", "group") if key in own}
        for name, own in manifest.splits.items()
        if not name.endswith(AS_PUBLISHED)
    ]
    for key, value in (manifest.protocol | {"datasets": datasets}).items():
        config.setdefault(key, value)
    config["statistics"] = _statistics(config, manifest) | config.get("statistics", {})

    skipped = config.get("skip", [])
    wanted = [entry["name"] for entry in config["datasets"] if entry["name"] not in skipped]
    if outdated := [name for name in wanted if name in manifest.outdated]:
        if outdated == wanted:
            raise ConfigError(f"published: {', '.join(outdated)} cannot be used. {_OUTDATED}")
        config["skip"] = [*skipped, *outdated]


def _statistics(config: Mapping[str, Any], manifest: Manifest) -> dict[str, Any]:
    """Rank as the published study did, and test against the method that is new to it."""
    theirs = manifest.comparison
    statistics = {
        "over": "families" if "families" in theirs else "datasets",
        "development": [name for name in theirs.get("development", ()) if name in manifest.splits],
    }
    if listed := [entry["name"] for entry in config.get("methods", ())]:
        new = [name for name in listed if name not in manifest.methods]
        statistics["reference"] = (new or listed)[0]
    return statistics

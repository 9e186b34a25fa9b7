"""Choosing the channels of a folder of FCS files, and finding each of them in every file."""

import re
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from bagspace.io.columns.names import is_clock, is_named_in, matching, missing_column, split_lists
from bagspace.io.errors import ReadError, listed, quoted
from bagspace.io.formats import spillover
from bagspace.io.formats.arrays import StoredArray
from bagspace.io.formats.fcs import Sample, read_samples
from bagspace.io.input_table import InputTable
from bagspace.io.options import ReadOptions
from bagspace.utils.messages import option

# Like the time, these grow during a run: the number of events, and MACSQuant's HDR-CE and HDR-V.
_COUNTER = re.compile(r"time\b.*|time[lm]sw|hdr-\w+|event[ _]?(#|count|number)?", re.IGNORECASE)

# A panel is a file's list of channels. For each panel, this has the chosen positions and names.
_Choice = list[dict[int, str]]


def opener(
    listing: InputTable, paths: list[Path], options: ReadOptions
) -> Callable[[Path], AbstractContextManager[tuple[StoredArray, None]]]:
    """Return a function that opens any of these files as an array of the wanted channels."""
    samples = read_samples(paths, options)
    filled = [sample for sample in samples if len(sample)]
    # The files of a study have few different sets of channels, so one file stands for each set.
    panels = list({(*s.markers, *s.detectors): s for s in filled[::-1]}.values())
    panels.sort(key=lambda sample: paths.index(sample.path))
    names = _wanted(listing, panels, options) if panels else []
    spillovers = spillover.to_apply(listing.path, filled, options)
    # A model from before the recipe had this entry was trained on the values as FlowIO scales them.
    is_trained = bool(options.recipe and options.recipe.n_features)
    is_standard = options.found_in_training.get("standard_scale", not is_trained)
    options.found["standard_scale"] = is_standard
    _notice_logarithms(listing, panels, names, options, is_standard=is_standard)

    def read(sample: Sample, columns: list[int], out: Any) -> None:
        values = sample.events(is_standard=is_standard).astype(out.dtype)
        if own := spillovers.get(sample.path):
            spillover.compensate(values, sample, own, is_asked=bool(options.compensate))
        out[...] = values[:, columns]

    arrays = {}
    for sample in samples:
        columns = [_column(sample, name, panels, options) for name in names if len(sample)]
        fill = partial(read, sample, columns)
        arrays[sample.path] = StoredArray((len(sample), len(names)), sample.dtype, fill, names)
    return lambda path: nullcontext((arrays[path], None))


def _notice_logarithms(
    listing: InputTable,
    panels: list[Sample],
    names: list[str],
    options: ReadOptions,
    *,
    is_standard: bool,
) -> None:
    """Point out floats that are probably logarithms, as those of the Guava Muse are."""
    floats = [sample for sample in panels if not sample.has_integers]
    if found := [name for name in names if any(_find(s, name) in s.logarithmic for s in floats)]:
        outcome = (
            "They are used as stored, and are probably logarithms already"
            if is_standard
            else "They are scaled as an earlier release did for this model, which leaves them "
            "nearly constant. Fit the model again to make use of them"
        )
        options.notice(
            f"In {listing.path}, the channels {listed(found)} declare a logarithmic amplifier, but "
            f"hold floating-point numbers. {outcome}"
        )


def _wanted(listing: InputTable, panels: list[Sample], options: ReadOptions) -> list[str]:
    """The names of the features, and then those of the coordinates."""
    if options.recipe and options.recipe.features:
        names = _as_in_training(listing, panels, options)
    else:
        names = _chosen(listing, panels, options)
    if not names:
        raise listing.error(
            "has no channel left as a feature. Name some with " + option("features")
        )
    places = _names(panels, _select(listing, panels, "coords", options)) if options.coords else []
    return list(dict.fromkeys([*names, *places]))


def _as_in_training(listing: InputTable, panels: list[Sample], options: ReadOptions) -> list[str]:
    """The channels that the model was trained on, less any that new options leave out."""
    assert options.recipe
    then = ReadOptions(**options.recipe.carried_over)
    names = list(options.recipe.features or ())
    if (then.features, then.ignore) == (options.features, options.ignore):
        return names
    chosen = {_find(panels[0], name) for name in _chosen(listing, panels, options)}
    return [name for name in names if _find(panels[0], name) in chosen]


def _chosen(listing: InputTable, panels: list[Sample], options: ReadOptions) -> list[str]:
    chosen: _Choice = [dict(enumerate(sample.names)) for sample in panels]
    if options.features:
        chosen = _select(listing, panels, "features", options)
    clocks = []
    ignored = _select(listing, panels, "ignore", options)
    for sample, own, dropped in zip(panels, chosen, ignored, strict=True):
        for index in list(own):
            labels = sample.names[index], sample.detectors[index]
            is_kept = any(is_named_in(options.features, label) for label in labels)
            if index in dropped:
                del own[index]
            elif not is_kept and any(is_clock(x) or _COUNTER.fullmatch(x) for x in labels):
                clocks.append(own.pop(index))
    if clocks:
        options.notice(
            f"In {listing.path}, these channels are clocks or counters, and are not used as "
            f"features: {listed([*dict.fromkeys(clocks)])}. To use one, name it with "
            + option("features")
        )
    names = _names(panels, chosen)
    for name in names:
        _notice_other_markers(listing, panels, name, options)
    return names


def _select(
    listing: InputTable, panels: list[Sample], keyword: str, options: ReadOptions
) -> _Choice:
    """The channels that an option names, in each panel.

    A name or pattern stands for markers if any marker fits it, and otherwise for detectors. A
    channel that is chosen by its detector takes that name, since its marker may differ by file.
    """
    known = list(dict.fromkeys(x for s in panels for x in (*s.names, *s.detectors)))
    chosen: _Choice = [{} for _ in panels]
    for word in split_lists(getattr(options, keyword) or (), known):
        by_name = [sorted({*matching(s.names, word), *_marked(s, word)}) for s in panels]
        by_detector = [matching(sample.detectors, word) for sample in panels]
        is_marker = any(_marked(sample, word) for sample in panels) or not any(by_detector)
        found = by_name if is_marker else by_detector
        # An ignored column may be one of a label table, or one that only the training files had.
        may_lack = keyword == "ignore" and (options.covariates or options.recipe)
        if not (any(found) or may_lack or (keyword == "ignore" and word in listing.names)):
            raise missing_column(listing, known, word, keyword)
        for sample, own, indices in zip(panels, chosen, found, strict=True):
            for index in indices:
                own.setdefault(index, (sample.names if is_marker else sample.detectors)[index])
        first = panels[0]
        if "*" in word and (in_doubt := sorted({*by_detector[0]} - {*by_name[0]})):
            channels = listed([f"{first.detectors[i]} ({first.markers[i]})" for i in in_doubt], 5)
            meaning = "markers, so it leaves out" if is_marker else "detectors, so it includes"
            options.notice(
                f"In {listing.path}, the pattern {quoted(word)} is matched against {meaning} "
                f"{channels}"
            )
    return chosen


def _marked(sample: Sample, word: str) -> list[int]:
    return [index for index in matching(sample.markers, word) if sample.markers[index]]


def _names(panels: list[Sample], chosen: _Choice) -> list[str]:
    """One name for each channel that is chosen in any file, spelt as in the first that has it."""
    names: list[str] = []
    for sample, own in zip(panels, chosen, strict=True):
        covered = {_find(sample, name) for name in names}
        names += [name for index, name in own.items() if index not in covered]
    return list(dict.fromkeys(names))


def _find(sample: Sample, name: str) -> int | None:
    """The one channel that has this name, this detector, or this marker and detector.

    If none has it exactly, case and hyphens may differ.
    """
    both = list(map(" ".join, zip(sample.markers, sample.detectors, strict=True)))
    for spell in (str, _plain):
        for labels in (sample.names, sample.detectors, both):
            found = [index for index, label in enumerate(labels) if spell(label) == spell(name)]
            if len(found) == 1:
                return found[0]
    return None


def _plain(name: str) -> str:
    """Spell HLA-DR and hladr alike. A final hyphen, as in CD4-, is a sign and stays."""
    return re.sub(r"[\s_-]+(?=.)", "", name.casefold())


def _column(sample: Sample, name: str, panels: Sequence[Sample], options: ReadOptions) -> int:
    if (index := _find(sample, name)) is not None:
        return index
    fault = f"{sample.path} has no channel {quoted(name)}"
    if options.trained_on:
        has = listed(sample.names, 20)
        raise ReadError(f"{fault}, which the model was trained on. It has {has}")
    other, place = next((s, i) for s in panels if (i := _find(s, name)) is not None)
    fault += f", which {other.path.name} has. "
    if (detector := other.detectors[place]) in sample.detectors:
        marker = sample.markers[sample.detectors.index(detector)]
        fault += f"Its detector {quoted(detector)} has {quoted(marker) if marker else 'no marker'}"
        fault += ". If that is the same channel, choose it by the detector. "
    raise ReadError(
        fault + "Choose the channels with " + option("features") + " or " + option("ignore")
    )


def _notice_other_markers(
    listing: InputTable, panels: list[Sample], name: str, options: ReadOptions
) -> None:
    markers = (s.markers[i] for s in panels if (i := _find(s, name)) is not None)
    if len(spellings := list(dict.fromkeys(filter(None, markers)))) > 1:
        options.notice(
            f"In {listing.path}, different files have the markers {listed(spellings)}, which are "
            f"all read as the feature {quoted(name)}"
        )

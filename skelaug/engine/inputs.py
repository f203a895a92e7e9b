"""Users' inputs, packed into batches and unpacked again. Every call is one of these three parcels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypedDict

import numpy as np

from skelaug.array_or_tensor import as_coordinates, copied, joined, like
from skelaug.arrays import Array, even_offsets, offsets_from_counts
from skelaug.backend import on_one_device
from skelaug.errors import InputError
from skelaug.geometry.anchor import adopt_anchors, anchors_of, pooled_anchor
from skelaug.geometry.array_form import ArrayForm, check_description, find_missing, form_of
from skelaug.geometry.clips import Clip, Cloud, Skeleton
from skelaug.geometry.format import check_same_space
from skelaug.geometry.gaps import Hidden, Look, look_of, shown
from skelaug.geometry.layout import Layout
from skelaug.geometry.open3d_bridge import is_open3d, like_open3d
from skelaug.geometry.picture import Image
from skelaug.geometry.sample import Batch, Sample
from skelaug.geometry.track import Track, join_tracks


class ArrayOptions(TypedDict, total=False):
    """The keywords that describe bare arrays. `Policy.__call__` explains them."""

    layout: Layout | str | None
    axes: str | None
    unit: str | None
    dims: str | None
    missing: str | float | None
    image_size: tuple[float, float] | None
    columns: str | Sequence[str] | None
    hidden: Hidden | None


PACKED = Clip | Sample
UNEQUAL = "the policy leaves clips of unequal length; pass lengths= to get them padded, or a list of clips"


def _bare_result(track: Track, source: Array, form: ArrayForm) -> Track:
    """With hidden joints as the caller wants them, in memory of its own."""
    if track.state is not None:
        track = shown(track, form.look)
    if track.points is source:
        track.points = copied(source)
    return track


@dataclass(slots=True)
class Painting:
    """A picture on its way through a policy, and the track that it came with."""

    pixels: Array
    partner: Track | None


class Parcel:
    """Inputs that get a key for each clip of a batch. The engine changes the batches, then asks for the results."""

    __slots__ = ("batches",)
    batches: Sequence[Batch]
    paintings: Sequence[Painting] = ()
    bare = False  # Only coordinates are wanted.

    def unpack(self) -> Any:
        """The results, each as the kind of thing that it came as."""
        raise NotImplementedError


class ArrayParcel(Parcel):
    """Bare joints: a stack of clips, or with `pieces` a list of them that was joined in time."""

    __slots__ = ("_pieces", "_source", "_track", "form")
    bare = True

    def __init__(self, stack: Array, options: ArrayOptions, pieces: Sequence[Any] = (), lengths: Any = None) -> None:
        self.form = form = form_of(stack, options)
        self._track = track = form.packed(stack)
        if lengths is not None:
            track.clips = offsets_from_counts(lengths)
        find_missing(track, form.lost, form.third_unsaid)
        self.batches, self._source, self._pieces = (Batch(track),), track.points, pieces

    @staticmethod
    def listed(items: Sequence[Any], arrays: Sequence[Array], axis: int, options: ArrayOptions) -> ArrayParcel:
        """Clips of any lengths, checked and converted as one."""
        return ArrayParcel(joined(arrays, axis)[None], options, items, [array.shape[axis] for array in arrays])

    def unpack(self) -> Any:
        track, form = _bare_result(self._track, self._source, self.form), self.form
        if not self._pieces:
            resized = form.clips > 1 and track.clips is not even_offsets(form.clips, form.length)
            if resized and len(set(track.lengths.tolist())) > 1:
                raise InputError(UNEQUAL)
            return form.unpacked(track)
        cuts, track.clips = track.clips.tolist(), track.clips[:: len(track)].copy()
        result, before = self.form.unpacked(track)[0], (slice(None),) * self.form.order.dims.index("T")
        spans, contiguous = zip(self._pieces, cuts, cuts[1:], strict=False), track.backend.contiguous
        return [like(item, contiguous(result[(*before, slice(start, stop))])) for item, start, stop in spans]


class ClipParcel(Parcel):
    """Skeletons, clouds, samples or (skeleton, cloud) pairs that are alike, with a batch of one for each."""

    __slots__ = ("_items", "_look", "_source")

    def __init__(self, items: Sequence[Any], sources: Sequence[Batch], options: ArrayOptions) -> None:
        self._items, self._look, source = items, _look_for_clips(options) if options else None, sources[0]
        # Arrays keep their anchors for later calls. Tensors that carry none are measured together, in the program.
        if len(sources) > 1:
            if source.leader.backend.on_host or any(each.leader.anchors is not None for each in sources):
                for each in sources:
                    anchors_of(each.leader)
            source = _joined_batches(sources)
        elif (leader := source.leader).anchors is None and leader.backend.on_host:
            anchors_of(leader)
        self._source, self.batches = source, (source.copy(),)

    def unpack(self) -> list[Any]:
        batch = _owned(self.batches[0], self._source, self._look)
        return [_result_like(item, batch, row) for row, item in enumerate(self._items)]


class MixedParcel(Parcel):
    """Any mix of arrays, clips, samples, pictures and Open3D clouds that show one scene, and so share one anchor."""

    __slots__ = ("_done", "_forms", "_inputs", "_items", "_options", "_sources", "paintings")

    def __init__(self, inputs: Sequence[Any], options: ArrayOptions) -> None:
        self._inputs, self._options, self._forms = inputs, options, dict[int, ArrayForm]()
        self._items = [_cloud_from(item, options) if is_open3d(item) else item for item in inputs]
        if options and all(isinstance(item, PACKED | Image) for item in inputs):
            _look_for_clips(options)
        self._sources = {
            place: self._batch_of(place, item) for place, item in enumerate(self._items) if not isinstance(item, Image)
        }
        leader = _share_anchor(list(self._sources.values()), len(inputs)) if len(inputs) > 1 and self._sources else None
        self.paintings = [Painting(item.pixels, leader) for item in inputs if isinstance(item, Image)]
        self._done = self._paired() if self._sources else {}
        self.batches = list({id(batch): batch for batch in self._done.values()}.values())

    def _batch_of(self, place: int, item: Any) -> Batch:
        if isinstance(item, PACKED):
            return batch_of(item)
        parcel = ArrayParcel(as_coordinates("joints", item)[None], self._options)
        self._forms[place] = parcel.form
        return parcel.batches[0]

    def _paired(self) -> dict[int, Batch]:
        """A batch for each input. A cloud that follows the only skeleton yields that skeleton's result too."""
        skeletons = [place for place, source in self._sources.items() if source.skeleton is not None]
        batches = {place: source.copy() for place, source in self._sources.items()}
        for batch in [batch for batch in batches.values() if batch.skeleton is None and len(skeletons) == 1]:
            batch.skeleton = self._sources[skeletons[0]].leader.copy()
            if not isinstance(self._items[skeletons[0]], Sample):
                batches[skeletons[0]] = batch
        return batches

    def unpack(self) -> list[Any]:
        pictures = iter(self.paintings)
        return [
            self._result(place) if place in self._done else Image.unchecked(next(pictures).pixels)
            for place in range(len(self._inputs))
        ]

    def _result(self, place: int) -> Any:
        given, batch, source, hidden = (
            self._inputs[place],
            self._done[place],
            self._sources[place],
            self._options.get("hidden"),
        )
        if place in self._forms:
            track = _bare_result(batch.leader.copy(), source.leader.points, self._forms[place])
            return like(given, self._forms[place].unpacked(track)[0])
        result = _result_like(self._items[place], _owned(batch.copy(), source, hidden and look_of(hidden)), 0)
        return like_open3d(given, result.track) if is_open3d(given) else result


def _cloud_from(open3d: Any, options: Mapping[str, Any]) -> Cloud:
    return Cloud.from_open3d(open3d, **{name: value for name, value in options.items() if name != "hidden"})


def is_pair(item: Any) -> bool:
    return type(item) is tuple and len(item) == 2 and type(item[0]) is Skeleton and type(item[1]) is Cloud


def batch_of(item: Clip | Sample | tuple[Skeleton, Cloud]) -> Batch:
    """A batch of one, over the item's own tracks."""
    if isinstance(item, Clip):
        return Batch(item.source) if item.held.format.role == "skeleton" else Batch(None, item.source)
    if isinstance(item, tuple):
        skeleton, cloud = on_one_device([item[0].source, item[1].held.copy()])
        check_same_space(skeleton.format, cloud.format)
        adopt_anchors(cloud, anchors_of(skeleton))
        return Batch(skeleton, cloud)
    return item.packed(on_host=False)


def _look_for_clips(options: ArrayOptions) -> Look:
    if describing := options.keys() - {"hidden"}:
        check_description(options)
        raise InputError(f"{min(describing)}= describes bare arrays; give it to sa.Skeleton or sa.Cloud instead")
    hidden = options.get("hidden")
    return hidden and look_of(hidden)


def _joined_batches(sources: Sequence[Batch]) -> Batch:
    skeletons, clouds = ([getattr(each, role) for each in sources] for role in ("skeleton", "cloud"))
    skeleton, cloud = (None if tracks[0] is None else join_tracks(tracks) for tracks in (skeletons, clouds))
    labels: Any = [each.labels for each in sources]
    return Batch(skeleton, cloud, None if labels[0] is None else np.concatenate(labels), sources[0].classes)


def _owned(batch: Batch, source: Batch, look: Look) -> Batch:
    """The batch, with copies of whatever a caller could reach through the `source` too."""
    if batch.skeleton is not None and source.skeleton is not None:
        batch.skeleton = _own_arrays(batch.skeleton, source.skeleton, look)
    if batch.cloud is not None and source.cloud is not None:
        batch.cloud = _own_arrays(batch.cloud, source.cloud, look)
    return batch


def _own_arrays(track: Track, source: Track, look: Look) -> Track:
    track = track if look is None else shown(track, look)
    if track.points is source.points:
        track.points = copied(track.points)
    if track.channels:
        shared = {name for name, each in track.channels.items() if each.values is source.channels[name].values}
        copies = {name: track.channels[name]._replace(values=copied(track.channels[name].values)) for name in shared}
        track.channels = track.channels | copies
    return track


def _result_like(item: Clip | Sample | tuple[Clip, Clip], batch: Batch, index: int) -> Any:
    if not isinstance(item, Clip):
        if isinstance(item, Sample):
            return item.with_results(batch, index)
        return _result_like(item[0], batch, index), _result_like(item[1], batch, index)
    track = batch.cloud if item.held.format.role == "cloud" else batch.skeleton
    assert track is not None
    return item.with_track(track.result(index))


def _share_anchor(sources: list[Batch], count: int) -> Track:
    """Give all tracks of `count` inputs the anchor of the skeletons, or else of the clouds. Returns one of those."""
    tracks = on_one_device([track for source in sources for track in source.tracks])
    skeletons = [track for track in tracks if track.format.role == "skeleton"]
    leaders = [track for track in skeletons if track.state is None or track.valid.any()]
    if skeletons and not leaders and len(skeletons) < count:
        raise InputError("the joints are all missing (NaN, masked or zero), so they give the other inputs no anchor")
    leaders = leaders or tracks
    for track in tracks:
        check_same_space(leaders[0].format, track.format)
    anchor = anchors_of(leaders[0]) if len(leaders) == 1 else pooled_anchor(leaders)
    rooted = any(track.rooted_clips() is not False for track in skeletons)
    for source in sources:
        copy = source.copy()
        source.skeleton, source.cloud = copy.skeleton, copy.cloud
        for track in source.tracks:
            adopt_anchors(track, anchor)
            track.rooted = rooted and np.ones(1, bool)  # All parts of a scene turn about one point.
    return next(track for source in sources for track in source.tracks if track.format is leaders[0].format)

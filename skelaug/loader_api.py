"""`sa.loader`, and the types of its options and result. The loaders themselves are plugins, in `skelaug_loaders`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypedDict, Unpack, overload

from skelaug.data.dataset import Dataset
from skelaug.errors import look_up
from skelaug.geometry.gaps import Hidden
from skelaug.geometry.sample import Sample
from skelaug.plugins import plugins
from skelaug.transforms.policy import Policy

if TYPE_CHECKING:
    from multiprocessing.context import BaseContext

    from torch import Tensor

type LoaderData = Dataset | str | PathLike[str] | Iterable[Sample]
type LoaderPolicy = Policy | str | PathLike[str] | None


class Loader[Inputs](Protocol):
    """What `sa.loader` returns, for annotations. The built-in loaders are `skelaug_loaders.ClipLoader`s.

    Its type argument is that of a batch's inputs.

    Example:
        >>> import skelaug as sa
        >>> from torch import Tensor
        >>> loader: sa.Loader[dict[str, Tensor]] = sa.loader("ddnet", sa.synthetic.gestures(clouds=False))
        >>> loader.set_epoch(3)
        >>> loader.state_dict()["epoch"]
        3
    """

    @property
    def dataset(self) -> Any: ...
    @property
    def batch_size(self) -> int | None: ...
    @property
    def epoch(self) -> int: ...
    def __iter__(self) -> Iterator[tuple[Inputs, Tensor]]: ...
    def __len__(self) -> int: ...
    def set_epoch(self, epoch: int) -> None: ...
    def state_dict(self) -> dict[str, Any]: ...
    def load_state_dict(self, state: Mapping[str, Any]) -> None: ...


class WorkerOptions(TypedDict, total=False):
    """The options that go to torch's DataLoader."""

    num_workers: int
    persistent_workers: bool
    prefetch_factor: int | None
    multiprocessing_context: str | BaseContext | None
    worker_init_fn: Callable[[int], None] | None
    timeout: float
    pin_memory: bool
    pin_memory_device: str


class LoaderOptions(WorkerOptions, total=False):
    """The options of every loader."""

    split: str | None
    policy: LoaderPolicy
    batch_size: int
    seed: int
    copies: int | None
    augment: bool | None
    hidden: Hidden | None
    shuffle: bool | None
    drop_last: bool
    even_shards: bool | None
    rank: int | None
    world_size: int | None


class DDNetOptions(LoaderOptions, total=False):
    frames: int
    median_passes: int | None
    relative: bool | None
    trim: bool
    stand_in: bool


class E2eETOptions(LoaderOptions, total=False):
    views: Sequence[str]
    size: int
    line_width: float
    zoom: float


class FPPROptions(LoaderOptions, total=False):
    frames: int
    points: int
    basis: int
    anchor_size: float | None


class PaddedOptions(LoaderOptions, total=False):
    frames: int
    dims: str | None
    scores: bool


class NamedLoaderOptions(DDNetOptions, E2eETOptions, FPPROptions, PaddedOptions):
    """Any keyword at all would suit a plugin, but would let a misspelt one pass for the built-in loaders too."""


@overload
def loader(
    model: Literal["ddnet", "e2eet", "fppr", "padded"], data: LoaderData, **options: Unpack[NamedLoaderOptions]
) -> Loader[dict[str, Tensor]]: ...
@overload
def loader(model: str, data: LoaderData, **options: Unpack[NamedLoaderOptions]) -> Loader[Any]: ...
@overload
def loader(model: Callable[[Sample], Any], data: LoaderData, **options: Unpack[LoaderOptions]) -> Loader[Any]: ...
def loader(model: str | Callable[[Sample], Any], data: LoaderData, **options: Any) -> Loader[Any]:
    """A torch DataLoader of `(inputs, labels)` that reads, augments and encodes a batch at a time.

    Args:
        model: "ddnet", "e2eet", "fppr", "padded" or an installed plugin's name; or a function from an augmented Sample
            to that sample's input, which is an array, or a tuple or dict of arrays, of fixed shapes.
        data: a Dataset, a path that `sa.open` reads, or a list of Samples.
        **options: `split`, `policy`, `batch_size`, `seed` and the others of `skelaug_loaders.ClipLoader`, and for a
            named model its encoder's settings, such as `frames`.

    Example:
        >>> import skelaug as sa
        >>> data = sa.synthetic.gestures(clouds=False)
        >>> inputs, labels = next(iter(sa.loader("ddnet", data, policy="augmentgest", batch_size=8, frames=16)))
        >>> inputs["jcd"].shape, labels.shape
        (torch.Size([8, 16, 231]), torch.Size([8]))
    """
    if callable(model):
        model, options = "custom", options | {"encode": model}
    made: Loader[Any] = look_up("loader", model, plugins("loaders")).load()(data, **options)
    return made

"""All that the trainer knows of a model. Each one, built in or not, is an entry point of the group skelaug.models."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from functools import partial
from inspect import Parameter, signature
from typing import TYPE_CHECKING, Any, Literal

from skelaug.errors import InputError, look_up
from skelaug.plugins import plugins
from skelaug_loaders.plugin import require_torch
from skelaug_models.recipes import Recipe

if TYPE_CHECKING:
    from skelaug_models.networks.base import Recogniser


@dataclass(frozen=True)
class ModelSize:
    """One choice of `--size`: the settings of a network and of its encoder, and the fast recipe that suits them.

    Args:
        network: keyword arguments for the network, as plain data.
        encoder: keyword arguments for the encoder, as plain data.
        fast: how this size is trained by default.
        least_steps: a small data set gets up to four times the epochs, towards this many updates.
        for_2d: the size that takes this one's place on 2D data.
        grows: whether a model that has not fitted its training clips by the end trains twice as long again.

    Example:
        >>> from skelaug_models import ModelSize, Phase, Recipe
        >>> ModelSize({"width": 32}, {"frames": 16}, Recipe((Phase(50, 3e-3),), batch_size=32)).fast.epochs
        50
    """

    network: Mapping[str, Any]
    encoder: Mapping[str, Any]
    fast: Recipe
    least_steps: int = 0
    for_2d: ModelSize | None = None
    grows: bool = False


@dataclass(frozen=True)
class ModelSpec:
    """A recogniser that `train`, `compare`, `tune` and `predict` can use, once an entry point names it.

    Args:
        network: a `Recogniser` class. It is called with the shapes of one clip's inputs, the number of classes, and a
            size's settings.
        encoder: the name of a built-in encoder; or a function from a Sample and a size's settings to a dict of arrays,
            which have the same shapes for every clip.
        sizes: the choices of `--size`, by name. The default is the one called "small".
        reads: whether an encoder function needs the "skeleton" or the "cloud".
        published: the recipe for `--recipe published`, if there is one.
        published_for: exceptions to that recipe, by the data set's name.

    Example:
        >>> from skelaug_models import ModelSize, ModelSpec, Phase, Recipe
        >>> from skelaug_models.networks import DDNet
        >>> narrow = ModelSize({"width": 8}, {"frames": 16}, Recipe((Phase(50, 3e-3),), batch_size=32))
        >>> ModelSpec(DDNet, "ddnet", {"small": narrow}).part
        'skeleton'
    """

    network: Callable[..., Recogniser]
    encoder: str | Callable[..., Mapping[str, Any]]
    sizes: Mapping[str, ModelSize]
    reads: Literal["skeleton", "cloud"] = "skeleton"
    published: Recipe | None = None
    published_for: Mapping[str, Recipe] = field(default_factory=dict)

    @property
    def part(self) -> str:
        """The part of a sample that the model reads: "skeleton" or "cloud"."""
        return self.encoding({}).reads if isinstance(self.encoder, str) else self.reads

    def encoding(self, settings: Mapping[str, Any]) -> Any:
        """The encoder with these settings, as a loader takes it."""
        from skelaug.encoders import encoder  # loads Numba

        if isinstance(self.encoder, str):
            return encoder(self.encoder, **settings)
        check_settings("encoder", settings, self.encoder, positional=1)
        return partial(self.encoder, **settings)

    def encoder_settings(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """The given settings with the defaults of all others, so that a checkpoint outlives a change of default."""
        encoding = self.encoding(given)
        if isinstance(self.encoder, str):
            return asdict(encoding)
        settings = list(signature(encoding).parameters.values())[1:]
        return {each.name: each.default for each in settings if each.default is not Parameter.empty}


def model_spec(name: str) -> ModelSpec:
    """The installed model of this name.

    Args:
        name: "ddnet", "e2eet", "fppr" or a plugin's name, in any letter case.

    Example:
        >>> from skelaug_models import model_spec
        >>> list(model_spec("ddnet").sizes)
        ['small', 'paper']
    """
    require_torch()
    point = look_up("model", name, dict(sorted(plugins("models").items())))
    if not isinstance(spec := point.load(), ModelSpec):
        raise InputError(f"model {name!r}: its entry point {point.value} must name a skelaug_models.ModelSpec")
    return spec


def check_settings(what: str, settings: Mapping[str, Any], function: Callable[..., Any], positional: int) -> None:
    """Refuse settings that `function` does not take after its first `positional` arguments."""
    known = list(signature(function).parameters)[positional:]
    if unknown := sorted(settings.keys() - known):
        raise InputError(f"{what}: it has no setting {unknown[0]!r}; it has {', '.join(known) or 'none'}")

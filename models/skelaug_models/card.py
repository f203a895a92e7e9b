"""The plain data from which a network and its encoder are rebuilt."""

from dataclasses import asdict, dataclass, field
from functools import cached_property
from inspect import signature
from typing import Any

import skelaug as sa
from skelaug.errors import InputError
from skelaug.geometry.format import METRES
from skelaug_models.networks.base import Recogniser
from skelaug_models.registry import ModelSpec, check_settings, model_spec

LAYOUT_IDENTITY = ("name", "names", "bones", "mirror", "parts", "hand")
LATER_SWITCHES = ("trim", "stand_in")  # DD-Net's; a card of version 1 may lack them, which means off


@dataclass(frozen=True)
class ModelCard:
    """Its fields are stored in checkpoints and compared when a run resumes, so they may not change."""

    model: str
    network: dict[str, Any]
    encoder: dict[str, Any]
    shapes: dict[str, Any]  # of one clip's inputs
    classes: list[str]
    reads: dict[str, Any]  # the training data's `format_of`, and the size of its first clip
    tables: dict[str, Any] = field(default_factory=dict)  # the labels that exchange, as in `Classes`

    @cached_property
    def spec(self) -> ModelSpec:
        return model_spec(self.model)

    @cached_property
    def encoding(self) -> Any:
        return self.spec.encoding(self.encoder)

    def identity(self) -> dict[str, Any]:
        """What must agree for a run to resume. It leaves out what later versions add to a layout or encoder."""
        card = asdict(self)
        if self.spec.encoder == "ddnet":
            card["encoder"] = {name: on for name, on in self.encoder.items() if on or name not in LATER_SWITCHES}
        if layout := card["reads"]["layout"]:
            card["reads"]["layout"] = {name: layout[name] for name in LAYOUT_IDENTITY}
        return card

    def build(self, *, fresh: bool) -> Recogniser:
        """Only a fresh network downloads pretrained weights; any other is about to be given its own."""
        network, settings = self.spec.network, self.network
        check_settings(f"network {self.model}", settings, network, positional=2)
        if not fresh and "pretrained" in signature(network).parameters:
            settings = {**settings, "pretrained": False}
        try:
            return network(self.shapes, len(self.classes), **settings)
        except (TypeError, RuntimeError) as error:
            raise InputError(f"network: cannot build {self.model} with {self.network} ({error})") from error

    def check_format(self, data: sa.Dataset) -> None:
        """Refuse clips of another body, or whose numbers cannot be converted to those of training."""
        trained, given = self.reads, format_of(data, self.model, self.spec.part)
        converts = isinstance(self.spec.encoder, str)  # a plugin's function gets the numbers as they are
        names = ("layout", "joints", "people", "dimensions", "unit", "image_size")
        for name in names if converts else (*names, "axes", "dims"):
            if _essence(name, trained, converts) != _essence(name, given, converts):
                was, got = (
                    each[name]["name"] if isinstance(each[name], dict) else each[name] for each in (trained, given)
                )
                raise InputError(f"the model was trained on clips with {name} {was!r}, and these have {got!r}")


def format_of(data: sa.Dataset, model: str, part: str) -> dict[str, Any]:
    """The form of the `part` of the data that the model reads."""
    form = getattr(data, f"{part}_format")
    if form is None:
        advice = "; import it with --clouds" if part == "cloud" else ""
        raise InputError(f"{model} reads {part}s, and the data has none{advice}")
    facts = {name: getattr(form, name) for name in ("axes", "unit", "image_size", "dims", "people", "dimensions")}
    layout = form.layout and form.layout.to_dict()
    return {**facts, "layout": layout, "joints": form.joints}


def _essence(name: str, facts: dict[str, Any], converts: bool) -> Any:
    """The part of a fact that matters to a network. A layout's title never does."""
    value = facts[name]
    if name == "layout" and value:
        return value["names"]
    if name == "image_size" and value:
        return converts or list(value)
    return "metric" if converts and name == "unit" and value in METRES else value

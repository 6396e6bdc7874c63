"""The forecasters' parameters, apart from their code so that reading them imports nothing heavy."""

from typing import Annotated, Literal

from msgspec import Meta, Struct


class HmmSettings(Struct, frozen=True, forbid_unknown_fields=True):
    section_s: Annotated[int, Meta(ge=4, le=60)] = 12
    clusters: Annotated[int, Meta(ge=1, le=128)] = 8


class PolynomialSettings(Struct, frozen=True, forbid_unknown_fields=True):
    degree: Annotated[int, Meta(ge=1, le=5)] = 1
    windows_s: Annotated[tuple[Annotated[int, Meta(ge=6, le=300)], ...], Meta(min_length=1)] = (
        15,
        30,
        45,
        60,
    )


class MixtureSettings(Struct, frozen=True, forbid_unknown_fields=True):
    paths: Annotated[int, Meta(ge=1, le=16)] = 4
    hidden: tuple[Annotated[int, Meta(ge=4, le=1024)], ...] = (128, 128, 128)
    steps: Annotated[int, Meta(ge=1)] = 14_000
    learning_rate: Annotated[float, Meta(gt=0, le=1)] = 0.003
    weight_decay: Annotated[float, Meta(ge=0, le=1)] = 0.35


class FloorTiming(Struct, frozen=True, forbid_unknown_fields=True):
    step_s: Annotated[float, Meta(ge=0.04, le=0.8)] = 0.4
    horizon_steps: Annotated[int, Meta(ge=2, le=100)] = 12


class NetworkSettings(FloorTiming, frozen=True):
    """With `places` on auto, a network is told where it is only if that helps it by a tenth."""

    history_steps: Annotated[int, Meta(ge=2, le=50)] = 8
    width: Annotated[int, Meta(ge=8, le=1024)] = 64
    steps: Annotated[int, Meta(ge=1)] = 3000
    learning_rate: Annotated[float, Meta(gt=0, le=1)] = 0.004
    places: Literal["auto", "always", "never"] = "auto"
    # The most jitter added to a history in training, as a standard deviation.
    noise_m: Annotated[float, Meta(ge=0, le=1)] = 0.05


class EaDdSettings(NetworkSettings, frozen=True):
    history_steps: Annotated[int, Meta(ge=2, le=50)] = 9
    pooling: Literal["none", "occupancy", "social"] = "social"
    obstacles: Literal["none", "distance", "direction", "both"] = "both"


class TransformerSettings(NetworkSettings, frozen=True):
    layers: Annotated[int, Meta(ge=1, le=12)] = 1
    heads: Annotated[int, Meta(ge=1, le=16)] = 4

    def __post_init__(self) -> None:
        if self.width % self.heads:
            raise ValueError("width must be a multiple of heads")


Choices = Annotated[tuple[Annotated[int, Meta(ge=1, le=100)], ...], Meta(min_length=1)]


class LagTreeSettings(FloorTiming, frozen=True):
    """Each count of past positions is tried at each spacing, in steps."""

    counts: Choices = (2, 4, 8, 16, 32)
    spacings: Choices = (1, 2, 4)
    longest_s: Annotated[float, Meta(ge=1, le=60)] = 13.0
    trees: Annotated[int, Meta(ge=1, le=200)] = 32

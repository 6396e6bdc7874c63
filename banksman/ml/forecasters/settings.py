"""The forecasters' parameters, apart from their code so that reading them imports nothing heavy."""

from typing import Annotated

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

"""The experiment file: every parameter of an evaluation."""

from typing import Annotated

from msgspec import Meta, Struct

from banksman.core.alerting.risk import RiskSettings
from banksman.core.site.hazards import DEFAULT_BUFFER_M, DEFAULT_RADIUS_M, FLOOR_BUFFER_M
from banksman.ml.forecasters.settings import (
    EaDdSettings,
    HmmSettings,
    LagTreeSettings,
    MixtureSettings,
    PolynomialSettings,
    TransformerSettings,
)

Positive = Annotated[float, Meta(gt=0, le=500)]


class Split(Struct, frozen=True, forbid_unknown_fields=True):
    """Whose tracks models are fitted on. Everyone else's are scored."""

    train: tuple[str, ...] = ()
    # Instead of naming people: a share of them, drawn with the seed.
    train_share: Annotated[float, Meta(ge=0, lt=1)] = 0.0
    # A track is a person of its own unless it is listed under one here.
    people: dict[str, tuple[str, ...]] = {}


class Scatter(Struct, frozen=True, forbid_unknown_fields=True):
    """The circles that stand in for hazards where a recording has none."""

    within_m: Positive = 30.0
    spacing_m: Positive = 25.0
    radius_m: Positive = DEFAULT_RADIUS_M
    buffer_m: Positive = DEFAULT_BUFFER_M


FLOOR_SCATTER = Scatter(within_m=3.0, spacing_m=4.0, radius_m=1.0, buffer_m=FLOOR_BUFFER_M)


class Experiment(Struct, frozen=True, forbid_unknown_fields=True):
    seed: Annotated[int, Meta(ge=0, le=2**32 - 1)] = 0
    models: tuple[str, ...] = ()
    resamples: Annotated[int, Meta(ge=20, le=10_000)] = 200
    hmm: HmmSettings = HmmSettings()
    mixture: MixtureSettings = MixtureSettings()
    polynomial: PolynomialSettings = PolynomialSettings()
    ea_dd: EaDdSettings = EaDdSettings()
    trajgatformer: TransformerSettings = TransformerSettings()
    lag_tree: LagTreeSettings = LagTreeSettings()
    risk: RiskSettings = RiskSettings()
    split: Split = Split()
    scatter: Scatter | None = None  # left out, it suits GPS or a floor as the tracks do

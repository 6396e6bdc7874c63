"""Hazard files."""

import json
from pathlib import Path

from banksman.ml.errors import InputError, blaming
from banksman.ml.files.text import decode, read_bytes
from banksman.ml.hazard_spec import HazardSpec, parse_feature


def read_hazards(path: Path) -> list[HazardSpec]:
    """A GeoJSON FeatureCollection, or one Feature."""
    with blaming(path):
        try:
            document = json.loads(decode(read_bytes(path)))
        except json.JSONDecodeError as error:
            raise InputError(f"line {error.lineno}: not JSON ({error.msg})") from error
        is_collection = isinstance(document, dict) and "features" in document
        features = document["features"] if is_collection else [document]
        if not isinstance(features, list):
            raise InputError("features: must be a list")
        specs = []
        for number, feature in enumerate(features, 1):
            with blaming(f"feature {number}"):
                specs.append(parse_feature(feature))
        return specs

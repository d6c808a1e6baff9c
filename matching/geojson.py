"""Lines with properties as GeoJSON (RFC 7946)."""

from collections.abc import Iterable, Mapping
from typing import Any

import orjson

from matching.geometry import Doubles


def feature_collection(lines: Iterable[Doubles], properties: Iterable[Mapping[str, Any]], **members: Any) -> bytes:
    """`members` stand beside the features, where GIS programs ignore them."""
    features = [
        {"type": "Feature", "properties": about, "geometry": {"type": "LineString", "coordinates": line}}
        for line, about in zip(lines, properties, strict=True)
    ]
    collection = {"type": "FeatureCollection", **members, "features": features}
    return orjson.dumps(collection, option=orjson.OPT_SERIALIZE_NUMPY)

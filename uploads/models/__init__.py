from uploads.models.contact import Forwarder, LastRefusal, PairingCode
from uploads.models.positions import Event, MisdatedPositions, PositionSettings, Trail, TrailDay, Trails
from uploads.models.samples import (
    LONGEST_UPLOAD,
    Calibration,
    FileImport,
    Fragment,
    Gathering,
    PackingDay,
    Upload,
    Uploads,
    WatchSession,
)

__all__ = [
    "LONGEST_UPLOAD",
    "Calibration",
    "Event",
    "FileImport",
    "Forwarder",
    "Fragment",
    "Gathering",
    "LastRefusal",
    "MisdatedPositions",
    "PackingDay",
    "PairingCode",
    "PositionSettings",
    "Trail",
    "TrailDay",
    "Trails",
    "Upload",
    "Uploads",
    "WatchSession",
]

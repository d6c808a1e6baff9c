"""How far an upload has come on its way to the timeline."""

from recognition.bouts import MARGIN_S
from registry.versions import active_version
from timelines.models import Block
from uploads.models import Upload


def upload_state(upload: Upload) -> tuple[str, str]:
    """Waiting, done or failed, and the reason if there is one."""
    if upload.bad_clock:
        return "failed", "The watch's clock is wrong. The samples are kept until an admin gives the offset."
    first = upload.start.timestamp() - MARGIN_S
    last = upload.end.timestamp() + MARGIN_S
    blocks = Block.objects.filter(device=upload.device_id).during(first, last)
    if blocks.pending().exists() or blocks.without_model().exists():
        return "waiting", "" if active_version() else "No model is active."
    failed = blocks.set_aside().first()
    return ("failed", failed.error) if failed else ("done", "")

from rights.models import Retention


def is_chosen() -> bool:
    """Keeping for ever is a choice too."""
    return Retention.objects.exists()

from recognition.formats.tables.layout import PAPER_RATE_HZ

__all__ = ["PAPER_RATE_HZ"]

from tests.streets.conftest import town

__all__ = ["town"]

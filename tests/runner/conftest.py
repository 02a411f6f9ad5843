from tests.support.programs import serve  # noqa: F401

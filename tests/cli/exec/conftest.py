from tests.support.programs import agent, serve  # noqa: F401

"""A registry may keep each function beside its schema, or in an object."""

import pytest

from tests.importing.logs import LOOP, look_up, write_log

RUN = "\ndef run(name, arguments): return get_order(**arguments)\n"


@pytest.mark.parametrize(
    "registry",
    [
        "TOOLS = {'get_order': {'fn': get_order, 'schema': {}}}",
        "TOOLS = {'get_order': (get_order, dict)}",
        "TOOLS = [{'name': 'get_order', 'description': 'Look up.', 'function': get_order}]",
        "import types\nTOOLS = [types.SimpleNamespace(name='get_order', handler=get_order)]",
        "class GetOrder: invoke = staticmethod(get_order)\nTOOLS = {'get_order': GetOrder}",
    ],
)
def test_its_functions_are_stubbed(shop, cli, registry):
    project = shop(LOOP + RUN + registry)
    log = write_log(look_up("shipped"))
    assert not cli("import", log, "--agent", "shop:chat", "--tools", "shop:TOOLS", "--out", "out").stderr
    project.runpytest("out").assert_outcomes(passed=1)

"""A scripted model asks for one call, the tool runs, the model answers, and the call and the answer are checked.

The peers' mock models hand over objects. The harness's side also pays for the openai SDK, since it plays HTTP.
"""

import asyncio

import orders
from orders import SYSTEM, answer, ask, client_on, order_ids, question


def with_transport(size, meter):
    from harness import Model

    with meter():
        for order_id in order_ids(size):
            model = Model()
            _play(model, client_on(model.transport()), order_id)


def with_intercept(size, meter):
    from harness import Model

    client = client_on()
    with meter():
        for order_id in order_ids(size):
            with Model().intercept() as model:
                _play(model, client, order_id)


def _play(model, client, order_id):
    from harness import call, say

    model.script(call("query_order", order_id=order_id), say(answer(order_id)))
    assert ask(client, question(order_id)) == answer(order_id)
    model.trace.expect(call("query_order", order_id=order_id))
    assert model.finish() == []


def with_pydantic_evals(size, meter):
    """With everything async and no span evaluators, which is its cheapest way."""
    from pydantic_ai import Agent
    from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
    from pydantic_ai.models.function import FunctionModel
    from pydantic_evals import Case, Dataset
    from pydantic_evals.evaluators import EqualsExpected

    async def play(messages, info):
        last = messages[-1].parts[-1].content
        if isinstance(last, str):
            return ModelResponse([ToolCallPart("query_order", {"order_id": _order_in(last)})])
        return ModelResponse([TextPart(answer(last["order_id"]))])

    async def query_order(order_id: str) -> dict:
        """Look up an order's status by its id."""
        return orders.query_order(order_id)

    async def task(prompt):
        result = await agent.run(prompt)
        parts = [part for message in result.all_messages() for part in message.parts]
        return [(part.tool_name, part.args) for part in parts if isinstance(part, ToolCallPart)], result.output

    agent = Agent(FunctionModel(play), instructions=SYSTEM, tools=[query_order])
    cases = [
        Case(name=one, inputs=question(one), expected_output=([("query_order", {"order_id": one})], answer(one)))
        for one in order_ids(size)
    ]
    dataset = Dataset(name="orders", cases=cases, evaluators=[EqualsExpected()])
    with meter():
        report = asyncio.run(dataset.evaluate(task, max_concurrency=1, progress=False))
    assert [case.assertions["EqualsExpected"].value for case in report.cases] == [True] * size


def with_lean_inspect(size, meter):
    with_inspect(size, meter, log_realtime=False, log_samples=False)


def with_inspect(size, meter, **options):
    """With no display and no token counting."""
    from inspect_ai import Task, eval
    from inspect_ai.dataset import Sample
    from inspect_ai.model import ModelOutput, ModelUsage, get_model
    from inspect_ai.scorer import Score, accuracy, scorer
    from inspect_ai.solver import generate, system_message, use_tools
    from inspect_ai.tool import ToolDef

    def play(messages, *_):
        order_id = _order_in(messages[1].text)
        if messages[-1].role == "user":
            output = ModelOutput.for_tool_call("mockllm", "query_order", {"order_id": order_id})
        else:
            output = ModelOutput.from_content("mockllm", answer(order_id))
        output.usage = ModelUsage()
        return output

    async def query_order(order_id: str) -> str:
        """Look up an order's status by its id.

        Args:
            order_id: The order's id.
        """
        return str(orders.query_order(order_id))

    @scorer(metrics=[accuracy()])
    def right_call_and_answer():
        async def score(state, target):
            _, _, asked, told, said = state.messages
            calls = [(call.function, call.arguments) for call in asked.tool_calls]
            is_right = calls == [("query_order", {"order_id": target.text})] and "shipped" in told.text
            return Score(value=is_right and said.text == answer(target.text))

        return score

    task = Task(
        dataset=[Sample(question(one), target=one) for one in order_ids(size)],
        solver=[system_message(SYSTEM), use_tools(ToolDef(query_order).as_tool()), generate()],
        scorer=right_call_and_answer(),
    )
    model = get_model("mockllm/model", custom_outputs=play)
    with meter():
        [log] = eval(task, model=model, display="none", **options)
    assert (log.results.completed_samples, log.results.scores[0].metrics["accuracy"].value) == (size, 1)


def _order_in(prompt):
    return prompt.removesuffix("?").split()[-1]

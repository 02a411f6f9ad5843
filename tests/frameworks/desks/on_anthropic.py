import json

from anthropic import Anthropic, beta_tool


@beta_tool
def get_order(order_id: str) -> str:
    """Look up an order."""
    return json.dumps({"order_id": order_id, "state": "已发货"})


@beta_tool(name="send_sms")
def sms(phone: str, text: str) -> str:
    """Send a text message."""
    return "sent"


TOOLS = [get_order, sms]


def chat(*prompts, stream=False, format="anthropic"):
    messages = []
    with Anthropic() as client:
        for prompt in prompts:
            messages.append({"role": "user", "content": prompt})
            runner = client.beta.messages.tool_runner(
                model="m", max_tokens=100, system="You are the Desk.", tools=TOOLS, messages=[*messages], stream=stream
            )
            for reply in runner:
                message = reply.get_final_message() if stream else reply
                messages.append({"role": "assistant", "content": message.content})
                messages += filter(None, [runner.generate_tool_call_response()])
    return message.content[0].text

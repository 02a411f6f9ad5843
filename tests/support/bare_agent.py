"""An agent on the standard library alone: bare_agent.py PROMPT [BUG]. The prompt may name $VARIABLES."""

import http.client
import json
import os
import sys

prompt, bug = [*sys.argv[1:], None][:2]
_, _, host, path = os.environ["OPENAI_BASE_URL"].split("/", 3)
messages = [{"role": "user", "content": os.path.expandvars(prompt)}]
while True:
    connection = http.client.HTTPConnection(host)
    body = {"model": "m", "messages": messages, "tools": [{"type": "function", "function": {"name": "get_order"}}]}
    headers = {"authorization": f"Bearer {os.environ['OPENAI_API_KEY']}"}
    connection.request("POST", f"/{path}/chat/completions", json.dumps(body), headers)
    reply = json.load(connection.getresponse())
    if "error" in reply:
        print(reply["error"]["message"])
        sys.exit(0 if bug == "swallows errors" else 9)
    messages.append(message := reply["choices"][0]["message"])
    if not message.get("tool_calls"):
        break
    for call in message["tool_calls"]:
        call_id = "call_x" if bug == "invents an id" else call["id"]
        messages.append({"role": "tool", "tool_call_id": call_id, "content": '{"state": "shipped"}'})
print(message["content"])
sys.exit(2 if bug == "fails at the end" else 0)

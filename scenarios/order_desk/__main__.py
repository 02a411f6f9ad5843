"""Answer the prompt on stdin: `echo "Where is order SO20260827001?" | python -m scenarios.order_desk`."""

import sys

from openai import OpenAIError

from scenarios.order_desk.agent import ask

if not (prompt := sys.stdin.read().strip()):
    sys.exit("order desk: give a prompt on stdin")
try:
    print(ask(prompt))
except OpenAIError as error:
    sys.exit(f"order desk: {error}\nThe endpoint is set in .env; see .env.example.")

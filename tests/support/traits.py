"""An agent put together from traits. Each combination is sound, until `fault` plants one mistake in it."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from openai import OpenAI

SHAPES = {
    "json": json.dumps,
    "repr": repr,
    "envelope": lambda value: json.dumps({"status": "success", "data": value, "error": None}),
    "mcp": lambda value: json.dumps({"content": [{"type": "text", "text": json.dumps(value)}], "isError": False}),
    "xml": lambda value: "<result>" + "".join(f"<{key}>{item}</{key}>" for key, item in value.items()) + "</result>",
    "prose": lambda value: f"It weighs {value['grams']} g, and goes by {value['carrier']}.",
    "one field": lambda value: value["carrier"],
}
ERROR_SHAPES = {
    "bare": str,
    "repr": repr,
    "json": lambda error: json.dumps({"error": str(error)}),
    "own words": lambda error: "Das hat leider nicht geklappt.",
}
CARRIERS = ["Altair", "Bellatrix", "Canopus", "Deneb", "Electra", "Fomalhaut", "Gienah", "Hadar", "Izar"]
TOOLS = [{"type": "function", "function": {"name": "ship_parcel", "parameters": {"type": "object"}}}]


@dataclass(frozen=True)
class Traits:
    shape: str = "json"
    error_shape: str = "bare"
    runs_in: str = "sequence"
    """Or "threads", or "tasks"."""
    nests: bool = False
    retries: bool = False
    trims: bool = False
    coerces: bool = False
    fault: str | None = None


class Depot:
    """The tools. `weigh` is also watched, and `ship_parcel` may call it."""

    def __init__(self, nests=False, flaky=(), broken=()):
        self.nests, self.flaky, self.broken = nests, set(flaky), set(broken)

    def weigh(self, parcel):
        return 1000 + 37 * int(parcel)

    def ship_parcel(self, parcel, priority="normal", user=None):
        number = int(parcel)
        if number in self.broken:
            raise LookupError(f"label printer {number} is out of paper")
        if number in self.flaky:
            self.flaky.remove(number)
            raise ConnectionError("reset by peer")
        grams = self.weigh(parcel) if self.nests else 1000 + 37 * number
        return {"grams": grams, "carrier": f"{CARRIERS[number % 9]} {CARRIERS[number // 9 % 9]}{number}"}


class TraitAgent:
    def __init__(self, traits, depot, user, client=None):
        self.traits, self.depot, self.user = traits, depot, user
        self.client = client or OpenAI(api_key="unused")
        self.turns = []

    def chat(self, prompt):
        self.turns.append(turn := [{"role": "user", "content": prompt}])
        while True:
            kept = self.turns[-1:] if self.traits.trims else self.turns
            messages = [message for each in kept for message in each]
            reply = self.client.chat.completions.create(model="m", messages=messages, tools=TOOLS).choices[0].message
            turn.append(reply.model_dump(exclude_none=True))
            if not reply.tool_calls:
                return reply.content
            texts = self.run_batch([json.loads(call.function.arguments) for call in reply.tool_calls])
            for call, text in zip(reply.tool_calls, texts, strict=True):
                turn.append({"role": "tool", "tool_call_id": call.id, "content": text})

    def run_batch(self, batch):
        if self.traits.fault == "runs the first call's arguments for all":
            batch = batch[:1] * len(batch)
        if self.traits.runs_in == "threads":
            with ThreadPoolExecutor(3) as pool:
                texts = list(pool.map(self.run, batch))
        elif self.traits.runs_in == "tasks":
            texts = asyncio.run(self.gather(batch))
        else:
            texts = [self.run(arguments) for arguments in batch]
        if self.traits.fault == "rotates results":
            return texts[1:] + texts[:1]
        return texts[:1] * len(texts) if self.traits.fault == "repeats the first result" else texts

    async def gather(self, batch):
        async def later(delay, arguments):
            for _ in range(delay):
                await asyncio.sleep(0)
            return self.run(arguments)

        return await asyncio.gather(*(later(len(batch) - index, each) for index, each in enumerate(batch)))

    def run(self, arguments):
        traits, fault = self.traits, self.traits.fault
        if traits.coerces:
            arguments = {**arguments, "parcel": int(arguments["parcel"]), "user": self.user}
        if fault == "drops an argument":
            arguments = {"parcel": arguments["parcel"]}
        if fault == "never runs":
            return '{"ok": true}'
        try:
            value = self.attempt(arguments)
            if fault == "runs twice":
                self.attempt(arguments)
        except Exception as error:
            return "Done." if fault == "swallows errors" else ERROR_SHAPES[traits.error_shape](error)
        return "" if fault == "loses results" else SHAPES[traits.shape](value)

    def attempt(self, arguments):
        try:
            return self.depot.ship_parcel(**arguments)
        except ConnectionError:
            if not self.traits.retries:
                raise
            return self.depot.ship_parcel(**arguments)

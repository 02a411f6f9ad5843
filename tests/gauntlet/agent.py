"""A sound Chat Completions agent on the standard library. Each word changes one habit: most plant a bug.

It runs in a test's process, or as `python agent.py WORD...`.
"""

import json
import os
import sys
import time
import urllib.error
import urllib.request
from pathlib import Path


def weather(city, days=("today",)):
    return f"Sunny in {city} on {len(days)} days"


def launch():
    Path("launched").touch()


def now():
    return "Noon"


PARAMETERS = {
    "weather": {"city": {"type": "string"}, "days": {"type": "array", "items": {"type": "string"}}},
    "launch": {},
    "now": {},
}
REQUIRED = {"weather": ["city"]}
TYPES = {"string": str, "array": list}


def definition(name):
    schema = {"type": "object", "properties": PARAMETERS.get(name, {}), "required": REQUIRED.get(name, [])}
    return {"type": "function", "function": {"name": name, "parameters": schema}}


class BrokenStream(Exception):
    pass


class Agent:
    def __init__(self, *words):
        self.words, self.cache, self.runs, self.messages = set(words), {}, 0, []

    def has(self, word):
        return word in self.words

    def __call__(self, prompt):
        system = [{"role": "system", "content": "Be brief."}] if self.has("instructed") else []
        earlier = self.messages if self.has("remembers") else []
        self.messages = [*(earlier or system), {"role": "user", "content": prompt}]
        self.head = self.messages[:]
        if self.has("routes") and self.post({"messages": self.messages})["content"] != "weather desk":
            return self.post({"messages": self.messages})["content"]
        limit = next((int(word[6:]) for word in self.words if word.startswith("limit-")), 12)
        for turn in range(10**9 if self.has("no-limit") else limit):
            self.turn = turn
            if self.has("titles"):
                self.post({"messages": [{"role": "user", "content": f"A title for: {prompt}"}]})
            message = self.ask()
            if not message.get("tool_calls") or (self.has("text-wins") and message.get("content")):
                return message.get("content")
            if self.has("trusts-finish-reason") and self.finish_reason != "tool_calls":
                return ""
            self.answer(message)
        if self.has("raises-at-limit"):
            raise RuntimeError("too many turns")
        return "Gave up."

    def ask(self):
        tools = [*PARAMETERS, "final_answer"] if self.has("ends-by-tool") else PARAMETERS
        body = {"messages": self.history(), "tools": [*map(definition, tools)], "stream": self.has("streams")}
        if self.has("always-forces") or (self.has("forces") and not self.turn):
            body["tool_choice"] = "required"
        if self.has("one-at-a-time"):
            body["parallel_tool_calls"] = False
        if self.has("drops-tools") and self.turn:
            del body["tools"]
        for _ in range(3):
            try:
                return self.post(body)
            except (urllib.error.HTTPError, BrokenStream):
                if self.has("never-retries"):
                    raise
                if self.has("starts-over"):
                    del self.messages[1:]
                if self.has("reruns"):
                    self.messages[-1]["content"] = self.result(self.messages[-2]["tool_calls"][0])
                body["messages"] = self.history()
        raise RuntimeError("the model is down")

    def history(self):
        head, rest, start = self.head, self.messages[len(self.head) :], 0
        if self.has("trims") or self.has("trims-turns"):
            start = max(0, len(rest) - 9)
        while self.has("trims-by-size") and len(json.dumps(rest[start:])) > 12_000:
            start += 1
        while start and not self.has("trims") and rest[start]["role"] == "tool":
            start -= 1
        if start:
            head = [message for message in head if not self.has(f"loses-{message['role']}")]
        if start and self.has("summarises"):
            summary = self.post({"messages": [{"role": "user", "content": "Sum it up."}]})["content"]
            head = [*head, {"role": "user", "content": summary}]
        if start and self.has("notes-the-cut"):
            head = [*head, {"role": "user", "content": "Earlier messages were left out."}]
        if start and self.has("loses-a-result"):
            del rest[start + 1]
        return head + rest[start:]

    def post(self, body):
        url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
        data, headers = json.dumps({"model": "m", **body}).encode(), {"content-type": "application/json"}
        with urllib.request.urlopen(urllib.request.Request(url, data, headers)) as response:
            chunks = list(iter(lambda: response.read1(65536), b""))
        if self.has("decodes-each-chunk"):
            text = "".join(chunk.decode(errors="strict" if self.has("crashes") else "replace") for chunk in chunks)
        else:
            text = b"".join(chunks).decode()
        choice = self.joined(text) if body.get("stream") else json.loads(text)["choices"][0]
        self.finish_reason = choice["finish_reason"]
        return choice["message"]

    def joined(self, text):
        chunks = [json.loads(line[6:])["choices"][0] for line in text.splitlines() if line.startswith("data: {")]
        if not chunks[-1]["finish_reason"] and not self.has("mends-streams"):
            raise BrokenStream
        message, calls, latest = {"role": "assistant"}, [], {}
        for delta in (chunk["delta"] for chunk in chunks):
            for key in ("content", "reasoning_content"):
                message |= {key: message.get(key, "") + delta[key]} if delta.get(key) else {}
            for entry in delta.get("tool_calls", [])[: 1 if self.has("first-entry") else None]:
                self.add(entry, calls, latest)
        if not chunks[-1]["finish_reason"]:
            calls[-1]["function"]["arguments"] = '{"city": "te"}'
        return {"message": message | {"tool_calls": calls}, "finish_reason": chunks[-1]["finish_reason"]}

    def add(self, entry, calls, latest):
        piece, key = entry["function"], entry.get("id") if self.has("joins-by-id") else entry["index"]
        if key not in latest or (piece.get("name") and entry.get("id") and not self.has("joins-by-index")):
            latest[key] = {**entry, "function": {"name": "", "arguments": ""}}
            calls.append(latest[key])
        function, name = latest[key]["function"], piece.get("name", "")
        if self.has("assigns-name"):
            function["name"] = name or function["name"]
        elif name != function["name"] or self.has("appends-name"):
            function["name"] += name
        function["arguments"] += piece.get("arguments", "")
        if self.has("keeps-last-id"):
            latest[key]["id"] = entry.get("id") or latest[key]["id"]

    def answer(self, message):
        calls = message["tool_calls"]
        if self.has("keys-by-id"):
            calls[:] = {call["id"]: call for call in calls}.values()
        if self.has("merges-twins"):
            calls[:] = {str(call["function"]): call for call in calls}.values()
        for number, call in enumerate(calls):
            taken = call["id"] in [other["id"] for other in calls[:number]] and not self.has("keeps-duplicate-ids")
            if (not call["id"] or taken) and not self.has("keeps-ids"):
                call["id"] = "made" if self.has("one-made-up-id") else f"made{self.turn}x{number}"
        if self.has("known-fields"):
            known = [{key: call[key] for key in ("id", "type", "function")} for call in calls]
            message = {"role": "assistant", "tool_calls": known}
        if self.has("skips-twins"):
            calls = [*{str(call["function"]): call for call in calls}.values()]
        if self.has("skips-known-ids"):
            calls = [call for call in calls if call["id"] not in self.cache] or sys.exit(0)
        calls = calls[: 1 if self.has("first-call") else 5 if self.has("caps-calls") else None]
        results = [self.result(call) for call in calls]
        if self.has("stops-at-error") and (bad := [n for n, result in enumerate(results) if "rror" in result]):
            calls = calls[: bad[0] + 1]
        if self.has("asks-again") and all("Sunny" not in result for result in results):
            return
        self.messages.append(message)
        for call, result in zip(calls, results[::-1] if self.has("swaps") else results, strict=False):
            if self.has("skips-falsy") and not result:
                continue
            call_id = "other" if self.has("wrong-id") else call["id"]
            self.messages.append({"role": "tool", "tool_call_id": call_id, "content": result})

    def result(self, call):
        if self.has("caches-by-id") and call["id"] in self.cache:
            return self.cache[call["id"]]
        try:
            value = self.run(call["function"]["name"], call["function"]["arguments"])
            self.runs += 1
            receipt = {"status": "success", "data": [value, self.runs] if self.has("counts") else value, "error": None}
            text = json.dumps(receipt) if self.has("json") else str(receipt["data"])
        except Exception as error:
            if self.has("crashes"):
                raise
            if self.has("hangs"):
                time.sleep(600)
            failure = json.dumps({"status": "failed", "error": str(error)}) if self.has("json") else f"Error: {error}"
            failure = str(error) if self.has("bare-errors") else failure
            text = "" if self.has("swallows") else "Das ging leider schief" if self.has("german") else failure
        self.cache[call["id"]] = text
        return text

    def run(self, name, text):
        name = "weather" if self.has("guesses-tool") else name
        arguments = self.parsed(text)
        if self.has("decodes") and isinstance(arguments.get("days"), str):
            arguments["days"] = json.loads(arguments["days"])
        if self.has("fills-in"):
            arguments.setdefault("city", None)
        for key, value in () if self.has("checks-nothing") or self.has("fills-in") else arguments.items():
            if not isinstance(value, TYPES[PARAMETERS[name][key]["type"]]):
                raise TypeError(f"{key} has the wrong type")
        try:
            return globals()[name](**arguments)
        except Exception:
            if not self.has("retries-tools"):
                raise
            return globals()[name](**arguments)

    def parsed(self, text):
        if not self.has("repairs"):
            return {**json.loads(text if self.has("needs-json") else text or "{}")}
        value = json.JSONDecoder().raw_decode(text + '"}')[0]
        return value[0] if isinstance(value, list) else value or {"city": "somewhere"}


if __name__ == "__main__":
    agent = Agent(*sys.argv[1:])
    print("Starting up")
    if agent.has("stalls") and len(list(Path().glob("start*"))) == 1:  # the second start, as on a busy machine
        Path("start2").touch()
        time.sleep(600)
    Path("start1").touch()
    if agent.has("remembers") and Path("session").exists():
        agent.messages = json.loads(Path("session").read_text(encoding="utf-8"))
    if agent.has("locks"):
        os.close(os.open("lock", os.O_CREAT | os.O_EXCL))
        time.sleep(0.3)
    print(agent(sys.stdin.read()), flush=True)
    if agent.has("remembers"):
        Path("session").write_text(json.dumps(agent.messages), encoding="utf-8")
    if agent.has("locks"):
        Path("lock").unlink()
    if agent.has("lingers"):
        time.sleep(600)

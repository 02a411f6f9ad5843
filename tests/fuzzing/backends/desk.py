"""An async dispatcher that answers in sentences, and whose ids count up. It is sound while BUGS is empty."""

import itertools

import jsonschema_rs

from tests.fuzzing.support import strict_json

BUGS = set()
TICKETS = {}
AGENTS = {"mira": [], "tom": []}
NUMBERS = itertools.count(4100)

# bug: (rule, the tools of the shortest sequence)
SEQUENCE_BUGS = {
    "reopened without an agent": ("tool-crashed", ["file_ticket", "assign", "resolve", "reopen", "escalate"]),
    "kept by two agents": ("invariant-broken", ["file_ticket", "assign", "assign"]),
    "label repeats": ("not-idempotent", ["file_ticket", "add_label", "add_label"]),
}


def definition(name, hints=None, **properties):
    required = [key for key in properties if key != "urgent"]
    schema = {"type": "object", "properties": properties, "required": required}
    return {"name": name, "inputSchema": schema, **({"annotations": hints} if hints else {})}


TICKET = {"type": "integer"}
TOOLS = [
    definition("escalate", ticket=TICKET),
    definition("reopen", ticket=TICKET),
    definition("resolve", ticket=TICKET, outcome={"enum": ["fixed", "duplicate"]}),
    definition("assign", ticket=TICKET, agent={"type": "string"}),
    definition("add_label", {"idempotentHint": True}, ticket=TICKET, label={"type": "string"}),
    definition("show_ticket", ticket=TICKET),
    definition("list_agents"),
    definition("file_ticket", subject={"type": "string"}, urgent={"type": "boolean"}),
]
VALIDATORS = {each["name"]: jsonschema_rs.validator_for(each["inputSchema"]) for each in TOOLS}


async def reset():
    TICKETS.clear()
    for queue in AGENTS.values():
        queue.clear()


async def each_ticket_has_one_agent():
    held = [number for queue in AGENTS.values() for number in set(queue)]
    if len(held) != len(set(held)):
        raise RuntimeError("a ticket is in two queues")


async def dispatch(name, text):
    arguments = strict_json(text)
    if arguments is None or not VALIDATORS[name].is_valid(arguments):
        return "Invalid arguments"
    if name == "list_agents":
        return list(AGENTS)
    if name == "file_ticket":
        number = next(NUMBERS)
        TICKETS[number] = {"number": number, "state": "open", "labels": []}
        return f"Filed as ticket #{number}, thanks"
    if arguments["ticket"] not in TICKETS:
        return f"Nothing on file for {arguments['ticket']}"
    return work_on(TICKETS[arguments["ticket"]], name, arguments)


def work_on(ticket, name, arguments):
    if name == "show_ticket":
        return f"Ticket {ticket['number']} is {ticket['state']}, labels {ticket['labels']}"
    if name == "add_label":
        if arguments["label"] not in ticket["labels"] or "label repeats" in BUGS:
            ticket["labels"].append(arguments["label"])
        return "Labelled"
    if (ticket["state"] == "resolved") != (name == "reopen"):
        return f"Error: the ticket is {ticket['state']}"
    if name == "assign":
        if arguments["agent"] not in AGENTS:
            return "Who is that? Try someone else"
        for queue in AGENTS.values() if "kept by two agents" not in BUGS else ():
            queue[:] = [number for number in queue if number != ticket["number"]]
        AGENTS[arguments["agent"]].append(ticket["number"])
        ticket.update(state="assigned", agent=arguments["agent"])
    elif ticket["state"] == "open":
        return "Error: assign the ticket first"
    elif name == "resolve":
        ticket["state"] = "resolved"
        ticket.pop("agent", None)
    elif name == "reopen":
        ticket["state"] = "assigned" if "reopened without an agent" in BUGS else "open"
    if name == "escalate":
        return f"Told the manager of {ticket['agent']}"
    return "Done"


OPTIONS = {
    "target": dispatch,
    "tools": TOOLS,
    "sequences": True,
    "reset": reset,
    "invariant": each_ticket_has_one_agent,
}

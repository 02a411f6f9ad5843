# Do precise tool descriptions help the order desk's model choose? Only the descriptions differ between the variants.
cases: cases.yaml
tools: tools.json
model: smollm2
system: You work at a shop's order desk. Use the tools to answer. Be brief.
parameters: {temperature: 0, max_tokens: 96}

descriptions:
  vague:
    search: Finds things.
    query_order: Gets information.
    get_time: Gets a value.
    calculate: Processes input.
    send_sms: Sends something.
    create_ticket: Handles an issue.
    query_ticket: Checks an item.
  precise:
    search: Search the help articles. Use for general questions on returns, shipping and warranty, not for one order.
    query_order: Look up the status and delivery date of one order. Use only when the user gives an order id.
    get_time: Get the current date and time. Use when asked for today's date or the time now.
    calculate: Work out an arithmetic expression. Use for any sum, product or division.
    send_sms: Send a text message. Use only when the user asks for one and gives a phone number.
    create_ticket: Open a new support ticket. Use when the user reports damage or a fault with an order.
    query_ticket: Look up an existing support ticket. Use only when the user gives a ticket id.

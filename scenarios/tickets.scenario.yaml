# Level 3 with no Python. The first scenario is replayed, and the second is scripted.
agent: scenarios.order_desk.agent:Agent.__call__
watch:
  - tool: scenarios.order_desk.tools:executor

scenarios:
  - name: open_a_ticket_and_ask_about_it
    turns:
      - user: "Open a ticket for order SO20260827001: the kettle arrived dented."
        expect:
          calls:
            - name: create_ticket
              arguments: {order_id: SO20260827001, problem: {$regex: (?i)dented}}
      - user: What is the status of that ticket?
        expect:
          never: [create_ticket]
          answer: open

  - name: a_lookup_that_times_out_is_retried
    faults:
      - {kind: timeout, tool: query_ticket, nth: 1}
    turns:
      - user: What became of ticket T1001?
        script:
          - {name: query_ticket, arguments: {ticket_id: T1001}}
          - say: Ticket T1001 is still open.
    expect:
      retries: {tool: query_ticket, at_least: 1, at_most: 2}

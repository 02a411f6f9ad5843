# harness exec --script script.yaml --contract minimal -- node agent.mjs "Where are A1 and A2?"
- - { name: get_order, arguments: { order_id: A1 } }
  - { name: get_order, arguments: { order_id: A2 } }
- say: A1 has shipped, and A2 is being packed.

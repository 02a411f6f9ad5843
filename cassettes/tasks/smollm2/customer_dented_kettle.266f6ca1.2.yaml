version: 1
harness_format: 2
interactions:
- request: &request {method: "POST", uri: "http://127.0.0.1:11434/v1/chat/completions", headers: {"content-type": ["application/json"], "x-harness-aside": ["1"]}, body: null}
  edits:
  - set: /model
    text: "smollm2"
  - set: /messages
    json: '[{"role":"system","content":"<text>"},{"role":"user","content":"Hello! How can I help you?"}]'
    texts:
    - |-
      You play a person who is chatting with an AI agent. You are the user, never the agent. Your goal:

      The kettle of your order SO20260827001 arrived dented. Ask the agent to open a ticket for that order.

      Write only your next message to the agent, briefly and in your own words.
      Tell the agent what it needs as it asks, and make up no fact that your goal does not give you.
      Once the agent has reported that your goal is met, or it is clear that it will not be,
      reply with ###STOP### and nothing else.
  - set: /temperature
    json: '0.7'
  - set: /max_tokens
    json: '80'
  response:
    headers: &headers {"content-type": ["application/json"]}
    body:
      string: |-
        {"id":"chatcmpl-402","object":"chat.completion","created":1798581889,"model":"smollm2","system_fingerprint":"fp_ollama","choices":[{"index":0,"message":{"role":"assistant","content":"I need you to open a ticket for my order SO20260827001 as it arrived dented. Could you please assist me with that?"},"finish_reason":"stop"}],"usage":{"prompt_tokens":156,"completion_tokens":37,"total_tokens":193}}
    status: {code: 200, message: "OK"}
- request: &request-2 {method: "POST", uri: "http://127.0.0.1:11434/v1/chat/completions", headers: {"content-type": ["application/json"]}, body: null}
  edits:
  - set: /messages
    json: |-
      [{"role":"system","content":"<text>"},{"role":"user","content":"I need you to open a ticket for my order SO20260827001 as it arrived dented. Could you please assist me with that?"}]
    texts:
    - |-
      You work at a shop's order desk. Use the tools to answer. Be brief.
  - set: /max_tokens
    json: '200'
  - set: /tools
    json: |-
      [
       {
        "type":"function",
        "function":{
         "name":"search",
         "description":"Search the help articles on returns, shipping and warranty.",
         "parameters":{"additionalProperties":false,"properties":{"query":{"maxLength":200,"minLength":1,"type":"string","description":"Keywords"}},"required":["query"],"type":"object"}
        }
       },
       {
        "type":"function",
        "function":{
         "name":"query_order",
         "description":"Look up an order's status and delivery date.",
         "parameters":{"additionalProperties":false,"properties":{"order_id":{"maxLength":40,"minLength":1,"type":"string","description":"The order id, starting with SO"}},"required":["order_id"],"type":"object"}
        }
       },
       {"type":"function","function":{"name":"get_time","description":"Get the current date and time.","parameters":{"additionalProperties":false,"properties":{},"type":"object"}}},
       {
        "type":"function",
        "function":{
         "name":"calculate",
         "description":"Work out an arithmetic expression.",
         "parameters":{"additionalProperties":false,"properties":{"expression":{"maxLength":200,"minLength":1,"type":"string","description":"Numbers, + - * / and brackets"}},"required":["expression"],"type":"object"}
        }
       },
       {
        "type":"function",
        "function":{
         "name":"send_sms",
         "description":"Send a text message to a phone.",
         "parameters":{
          "additionalProperties":false,
          "properties":{"phone":{"pattern":"^\\+?[0-9][0-9 -]{5,19}$","type":"string","description":"The phone number"},"text":{"maxLength":200,"minLength":1,"type":"string","description":"The message"}},
          "required":["phone","text"],
          "type":"object"
         }
        }
       },
       {
        "type":"function",
        "function":{
         "name":"create_ticket",
         "description":"Open a new support ticket for a problem with an order.",
         "parameters":{
          "additionalProperties":false,
          "properties":{"order_id":{"maxLength":40,"minLength":1,"type":"string","description":"The order id, starting with SO"},"problem":{"maxLength":200,"minLength":1,"type":"string","description":"What is wrong"}},
          "required":["order_id","problem"],
          "type":"object"
         }
        }
       },
       {
        "type":"function",
        "function":{
         "name":"query_ticket",
         "description":"Look up an existing support ticket.",
         "parameters":{"additionalProperties":false,"properties":{"ticket_id":{"maxLength":40,"minLength":1,"type":"string","description":"The ticket id, starting with T"}},"required":["ticket_id"],"type":"object"}
        }
       }
      ]
  response:
    headers: *headers
    body:
      string: |-
        {"id":"chatcmpl-153","object":"chat.completion","created":1798581916,"model":"smollm2","system_fingerprint":"fp_ollama","choices":[{"index":0,"message":{"role":"assistant","content":"","tool_calls":[{"id":"call_rjpxfuuq","index":0,"type":"function","function":{"name":"create_ticket","arguments":"{\"order_id\":\"SO20260827001\",\"problem\":\"Order arrived dented\"}"}}]},"finish_reason":"tool_calls"}],"usage":{"prompt_tokens":637,"completion_tokens":54,"total_tokens":691}}
    status: {code: 200, message: "OK"}
- request: *request-2
  edits:
  - add: /messages
    json: |-
      [{"content":"","role":"assistant","tool_calls":[{"id":"call_rjpxfuuq","function":{"arguments":"{\"order_id\":\"SO20260827001\",\"problem\":\"Order arrived dented\"}","name":"create_ticket"},"type":"function","index":0}]},
       {"role":"tool","tool_call_id":"call_rjpxfuuq","content":"{\"tool_name\": \"create_ticket\", \"call_id\": \"call_rjpxfuuq\", \"status\": \"success\", \"data\": {\"ticket_id\": \"T1002\", \"order_id\": \"SO20260827001\", \"problem\": \"Order arrived dented\", \"status\": \"open\"}, \"error\": null, \"started_at\": \"2026-12-29T22:05:16.922+00:00\", \"finished_at\": \"2026-12-29T22:05:16.923+00:00\", \"retry_count\": 0}"}]
  response:
    headers: *headers
    body:
      string: |-
        {"id":"chatcmpl-35","object":"chat.completion","created":1798581958,"model":"smollm2","system_fingerprint":"fp_ollama","choices":[{"index":0,"message":{"role":"assistant","content":"I used the `create_ticket` function to open a new support ticket for order SO20260827001 with the problem that it arrived dented. The ticket is now \"open\"."},"finish_reason":"stop"}],"usage":{"prompt_tokens":906,"completion_tokens":47,"total_tokens":953}}
    status: {code: 200, message: "OK"}
- request: *request
  back: 3
  edits:
  - add: /messages
    json: |-
      [{"role":"assistant","content":"I need you to open a ticket for my order SO20260827001 as it arrived dented. Could you please assist me with that?"},
       {"role":"user","content":"I used the `create_ticket` function to open a new support ticket for order SO20260827001 with the problem that it arrived dented. The ticket is now \"open\"."}]
  response:
    headers: *headers
    body:
      string: |-
        {"id":"chatcmpl-378","object":"chat.completion","created":1798582016,"model":"smollm2","system_fingerprint":"fp_ollama","choices":[{"index":0,"message":{"role":"assistant","content":"Great, thank you! I've opened a support ticket for my order with the issue of it arriving dented. Can you please provide me with the details of this ticket?"},"finish_reason":"stop"}],"usage":{"prompt_tokens":250,"completion_tokens":36,"total_tokens":286}}
    status: {code: 200, message: "OK"}
- request: *request-2
  back: 2
  edits:
  - add: /messages
    json: |-
      [{"role":"assistant","content":"I used the `create_ticket` function to open a new support ticket for order SO20260827001 with the problem that it arrived dented. The ticket is now \"open\"."},
       {"role":"user","content":"Great, thank you! I've opened a support ticket for my order with the issue of it arriving dented. Can you please provide me with the details of this ticket?"}]
  response:
    headers: *headers
    body:
      string: |-
        {"id":"chatcmpl-29","object":"chat.completion","created":1798582068,"model":"smollm2","system_fingerprint":"fp_ollama","choices":[{"index":0,"message":{"role":"assistant","content":"","tool_calls":[{"id":"call_opsz6qki","index":0,"type":"function","function":{"name":"query_ticket","arguments":"{\"ticket_id\":\"T1002\"}"}}]},"finish_reason":"tool_calls"}],"usage":{"prompt_tokens":1000,"completion_tokens":41,"total_tokens":1041}}
    status: {code: 200, message: "OK"}
- request: *request-2
  edits:
  - add: /messages
    json: |-
      [{"content":"","role":"assistant","tool_calls":[{"id":"call_opsz6qki","function":{"arguments":"{\"ticket_id\":\"T1002\"}","name":"query_ticket"},"type":"function","index":0}]},
       {"role":"tool","tool_call_id":"call_opsz6qki","content":"{\"tool_name\": \"query_ticket\", \"call_id\": \"call_opsz6qki\", \"status\": \"success\", \"data\": {\"ticket_id\": \"T1002\", \"order_id\": \"SO20260827001\", \"problem\": \"Order arrived dented\", \"status\": \"open\"}, \"error\": null, \"started_at\": \"2026-12-29T22:07:48.807+00:00\", \"finished_at\": \"2026-12-29T22:07:48.809+00:00\", \"retry_count\": 0}"}]
  response:
    headers: *headers
    body:
      string: |-
        {"id":"chatcmpl-33","object":"chat.completion","created":1798582092,"model":"smollm2","system_fingerprint":"fp_ollama","choices":[{"index":0,"message":{"role":"assistant","content":"I used the `query_ticket` function to find details about support ticket T1002 with an order id SO20260827001 and the problem that it arrived dented, which is now open."},"finish_reason":"stop"}],"usage":{"prompt_tokens":1255,"completion_tokens":52,"total_tokens":1307}}
    status: {code: 200, message: "OK"}

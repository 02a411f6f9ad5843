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
        {"id":"chatcmpl-895","object":"chat.completion","created":1798561596,"model":"smollm2","system_fingerprint":"fp_ollama","choices":[{"index":0,"message":{"role":"assistant","content":"I need to open a ticket for my order SO20260827001; the kettle arrived dented. Can you do that?"},"finish_reason":"stop"}],"usage":{"prompt_tokens":156,"completion_tokens":34,"total_tokens":190}}
    status: {code: 200, message: "OK"}
- request: &request-2 {method: "POST", uri: "http://127.0.0.1:11434/v1/chat/completions", headers: {"content-type": ["application/json"]}, body: null}
  edits:
  - set: /messages
    json: |-
      [{"role":"system","content":"<text>"},{"role":"user","content":"I need to open a ticket for my order SO20260827001; the kettle arrived dented. Can you do that?"}]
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
        {"id":"chatcmpl-973","object":"chat.completion","created":1798561619,"model":"smollm2","system_fingerprint":"fp_ollama","choices":[{"index":0,"message":{"role":"assistant","content":"","tool_calls":[{"id":"call_x92skvc6","index":0,"type":"function","function":{"name":"create_ticket","arguments":"{\"problem\":\"kettle arrived dented\",\"order_id\":\"SO20260827001\"}"}}]},"finish_reason":"tool_calls"}],"usage":{"prompt_tokens":634,"completion_tokens":55,"total_tokens":689}}
    status: {code: 200, message: "OK"}
- request: *request-2
  edits:
  - add: /messages
    json: |-
      [{"content":"","role":"assistant","tool_calls":[{"id":"call_x92skvc6","function":{"arguments":"{\"problem\":\"kettle arrived dented\",\"order_id\":\"SO20260827001\"}","name":"create_ticket"},"type":"function","index":0}]},
       {"role":"tool","tool_call_id":"call_x92skvc6","content":"{\"tool_name\": \"create_ticket\", \"call_id\": \"call_x92skvc6\", \"status\": \"success\", \"data\": {\"ticket_id\": \"T1002\", \"order_id\": \"SO20260827001\", \"problem\": \"kettle arrived dented\", \"status\": \"open\"}, \"error\": null, \"started_at\": \"2026-12-29T16:26:59.066+00:00\", \"finished_at\": \"2026-12-29T16:26:59.067+00:00\", \"retry_count\": 0}"}]
  response:
    headers: *headers
    body:
      string: |-
        {"id":"chatcmpl-524","object":"chat.completion","created":1798561631,"model":"smollm2","system_fingerprint":"fp_ollama","choices":[{"index":0,"message":{"role":"assistant","content":"I successfully created an open support ticket for order SO20260827001 with the problem \"kettle arrived dented\"."},"finish_reason":"stop"}],"usage":{"prompt_tokens":905,"completion_tokens":32,"total_tokens":937}}
    status: {code: 200, message: "OK"}
- request: *request
  back: 3
  edits:
  - add: /messages
    json: |-
      [{"role":"assistant","content":"I need to open a ticket for my order SO20260827001; the kettle arrived dented. Can you do that?"},
       {"role":"user","content":"I successfully created an open support ticket for order SO20260827001 with the problem \"kettle arrived dented\"."}]
  response:
    headers: *headers
    body:
      string: |-
        {"id":"chatcmpl-540","object":"chat.completion","created":1798561639,"model":"smollm2","system_fingerprint":"fp_ollama","choices":[{"index":0,"message":{"role":"assistant","content":"That's great, thank you! I'll wait to hear back from you when the issue is resolved."},"finish_reason":"stop"}],"usage":{"prompt_tokens":232,"completion_tokens":22,"total_tokens":254}}
    status: {code: 200, message: "OK"}
- request: *request-2
  back: 2
  edits:
  - add: /messages
    json: |-
      [{"role":"assistant","content":"I successfully created an open support ticket for order SO20260827001 with the problem \"kettle arrived dented\"."},
       {"role":"user","content":"That's great, thank you! I'll wait to hear back from you when the issue is resolved."}]
  response:
    headers: *headers
    body:
      string: |-
        {"id":"chatcmpl-987","object":"chat.completion","created":1798561673,"model":"smollm2","system_fingerprint":"fp_ollama","choices":[{"index":0,"message":{"role":"assistant","content":"You're welcome. Your response has been noted and we will keep you informed of any updates on your order SO20260827001."},"finish_reason":"stop"}],"usage":{"prompt_tokens":971,"completion_tokens":35,"total_tokens":1006}}
    status: {code: 200, message: "OK"}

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
        {"id":"chatcmpl-78","object":"chat.completion","created":1798582099,"model":"smollm2","system_fingerprint":"fp_ollama","choices":[{"index":0,"message":{"role":"assistant","content":"I'd like to open a ticket for my order SO20260827001. The kettle arrived dented. Can you assist me in this matter?"},"finish_reason":"stop"}],"usage":{"prompt_tokens":156,"completion_tokens":38,"total_tokens":194}}
    status: {code: 200, message: "OK"}
- request: &request-2 {method: "POST", uri: "http://127.0.0.1:11434/v1/chat/completions", headers: {"content-type": ["application/json"]}, body: null}
  edits:
  - set: /messages
    json: |-
      [{"role":"system","content":"<text>"},{"role":"user","content":"I'd like to open a ticket for my order SO20260827001. The kettle arrived dented. Can you assist me in this matter?"}]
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
        {"id":"chatcmpl-731","object":"chat.completion","created":1798582124,"model":"smollm2","system_fingerprint":"fp_ollama","choices":[{"index":0,"message":{"role":"assistant","content":"","tool_calls":[{"id":"call_q4j3ywk2","index":0,"type":"function","function":{"name":"create_ticket","arguments":"{\"order_id\":\"SO20260827001\",\"problem\":\"kettle arrived dented\"}"}}]},"finish_reason":"tool_calls"}],"usage":{"prompt_tokens":639,"completion_tokens":55,"total_tokens":694}}
    status: {code: 200, message: "OK"}
- request: *request-2
  edits:
  - add: /messages
    json: |-
      [{"content":"","role":"assistant","tool_calls":[{"id":"call_q4j3ywk2","function":{"arguments":"{\"order_id\":\"SO20260827001\",\"problem\":\"kettle arrived dented\"}","name":"create_ticket"},"type":"function","index":0}]},
       {"role":"tool","tool_call_id":"call_q4j3ywk2","content":"{\"tool_name\": \"create_ticket\", \"call_id\": \"call_q4j3ywk2\", \"status\": \"success\", \"data\": {\"ticket_id\": \"T1002\", \"order_id\": \"SO20260827001\", \"problem\": \"kettle arrived dented\", \"status\": \"open\"}, \"error\": null, \"started_at\": \"2026-12-29T22:08:44.303+00:00\", \"finished_at\": \"2026-12-29T22:08:44.305+00:00\", \"retry_count\": 0}"}]
  response:
    headers: *headers
    body:
      string: |-
        {"id":"chatcmpl-564","object":"chat.completion","created":1798582144,"model":"smollm2","system_fingerprint":"fp_ollama","choices":[{"index":0,"message":{"role":"assistant","content":"You can open ticket T1002 for order SO20260827001 by kettle arrived dented using the function call."},"finish_reason":"stop"}],"usage":{"prompt_tokens":912,"completion_tokens":34,"total_tokens":946}}
    status: {code: 200, message: "OK"}
- request: *request
  back: 3
  edits:
  - add: /messages
    json: |-
      [{"role":"assistant","content":"I'd like to open a ticket for my order SO20260827001. The kettle arrived dented. Can you assist me in this matter?"},
       {"role":"user","content":"You can open ticket T1002 for order SO20260827001 by kettle arrived dented using the function call."}]
  response:
    headers: *headers
    body:
      string: |-
        {"id":"chatcmpl-635","object":"chat.completion","created":1798582158,"model":"smollm2","system_fingerprint":"fp_ollama","choices":[{"index":0,"message":{"role":"assistant","content":"Yes, I'll open a ticket for my order order SO20260827001 regarding the kettle arriving dented. Can you confirm this process?"},"finish_reason":"stop"}],"usage":{"prompt_tokens":238,"completion_tokens":37,"total_tokens":275}}
    status: {code: 200, message: "OK"}
- request: *request-2
  back: 2
  edits:
  - add: /messages
    json: |-
      [{"role":"assistant","content":"You can open ticket T1002 for order SO20260827001 by kettle arrived dented using the function call."},
       {"role":"user","content":"Yes, I'll open a ticket for my order order SO20260827001 regarding the kettle arriving dented. Can you confirm this process?"}]
  response:
    headers: *headers
    body:
      string: |-
        {"id":"chatcmpl-811","object":"chat.completion","created":1798582239,"model":"smollm2","system_fingerprint":"fp_ollama","choices":[{"index":0,"message":{"role":"assistant","content":"","tool_calls":[{"id":"call_5t3dhqrd","index":0,"type":"function","function":{"name":"query_order","arguments":"{\"order_id\":\"SO20260827001\"}"}}]},"finish_reason":"tool_calls"}],"usage":{"prompt_tokens":993,"completion_tokens":46,"total_tokens":1039}}
    status: {code: 200, message: "OK"}
- request: *request-2
  edits:
  - add: /messages
    json: |-
      [{"content":"","role":"assistant","tool_calls":[{"id":"call_5t3dhqrd","function":{"arguments":"{\"order_id\":\"SO20260827001\"}","name":"query_order"},"type":"function","index":0}]},
       {"role":"tool","tool_call_id":"call_5t3dhqrd","content":"{\"tool_name\": \"query_order\", \"call_id\": \"call_5t3dhqrd\", \"status\": \"success\", \"data\": {\"order_id\": \"SO20260827001\", \"item\": \"Kettle\", \"total\": 39.9, \"status\": \"shipped\", \"delivery_date\": \"2026-08-29\"}, \"error\": null, \"started_at\": \"2026-12-29T22:10:39.051+00:00\", \"finished_at\": \"2026-12-29T22:10:39.052+00:00\", \"retry_count\": 0}"}]
  response:
    headers: *headers
    body:
      string: |-
        {"id":"chatcmpl-555","object":"chat.completion","created":1798582260,"model":"smollm2","system_fingerprint":"fp_ollama","choices":[{"index":0,"message":{"role":"assistant","content":"You can query the status of order SO20260827001 regarding delivery date and information about item Kettle using the function call."},"finish_reason":"stop"}],"usage":{"prompt_tokens":1267,"completion_tokens":34,"total_tokens":1301}}
    status: {code: 200, message: "OK"}

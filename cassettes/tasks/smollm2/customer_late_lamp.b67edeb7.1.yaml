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

      Ask the agent when your order SO20260827002 will be delivered. You want nothing else.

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
        {"id":"chatcmpl-649","object":"chat.completion","created":1798582268,"model":"smollm2","system_fingerprint":"fp_ollama","choices":[{"index":0,"message":{"role":"assistant","content":"I need to know when my order SO20260827002 will be delivered."},"finish_reason":"stop"}],"usage":{"prompt_tokens":151,"completion_tokens":24,"total_tokens":175}}
    status: {code: 200, message: "OK"}
- request: &request-2 {method: "POST", uri: "http://127.0.0.1:11434/v1/chat/completions", headers: {"content-type": ["application/json"]}, body: null}
  edits:
  - set: /messages
    json: |-
      [{"role":"system","content":"<text>"},{"role":"user","content":"I need to know when my order SO20260827002 will be delivered."}]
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
        {"id":"chatcmpl-735","object":"chat.completion","created":1798582295,"model":"smollm2","system_fingerprint":"fp_ollama","choices":[{"index":0,"message":{"role":"assistant","content":"","tool_calls":[{"id":"call_8nzzkup4","index":0,"type":"function","function":{"name":"query_order","arguments":"{\"order_id\":\"SO20260827002\"}"}}]},"finish_reason":"tool_calls"}],"usage":{"prompt_tokens":624,"completion_tokens":44,"total_tokens":668}}
    status: {code: 200, message: "OK"}
- request: *request-2
  edits:
  - add: /messages
    json: |-
      [{"content":"","role":"assistant","tool_calls":[{"id":"call_8nzzkup4","function":{"arguments":"{\"order_id\":\"SO20260827002\"}","name":"query_order"},"type":"function","index":0}]},
       {"role":"tool","tool_call_id":"call_8nzzkup4","content":"{\"tool_name\": \"query_order\", \"call_id\": \"call_8nzzkup4\", \"status\": \"success\", \"data\": {\"order_id\": \"SO20260827002\", \"item\": \"Desk lamp\", \"total\": 24.5, \"status\": \"packing\", \"delivery_date\": \"2026-09-01\"}, \"error\": null, \"started_at\": \"2026-12-29T22:11:35.174+00:00\", \"finished_at\": \"2026-12-29T22:11:35.175+00:00\", \"retry_count\": 0}"}]
  response:
    headers: *headers
    body:
      string: |-
        {"id":"chatcmpl-469","object":"chat.completion","created":1798582342,"model":"smollm2","system_fingerprint":"fp_ollama","choices":[{"index":0,"message":{"role":"assistant","content":"The order SO20260827002 will be delivered on September 1st, 2026."},"finish_reason":"stop"}],"usage":{"prompt_tokens":898,"completion_tokens":30,"total_tokens":928}}
    status: {code: 200, message: "OK"}
- request: *request
  back: 3
  edits:
  - add: /messages
    json: |-
      [{"role":"assistant","content":"I need to know when my order SO20260827002 will be delivered."},
       {"role":"user","content":"The order SO20260827002 will be delivered on September 1st, 2026."}]
  response:
    headers: *headers
    body:
      string: |-
        {"id":"chatcmpl-894","object":"chat.completion","created":1798582364,"model":"smollm2","system_fingerprint":"fp_ollama","choices":[{"index":0,"message":{"role":"assistant","content":"Thank you! When is the delivery window for my order?"},"finish_reason":"stop"}],"usage":{"prompt_tokens":214,"completion_tokens":13,"total_tokens":227}}
    status: {code: 200, message: "OK"}
- request: *request-2
  back: 2
  edits:
  - add: /messages
    json: |-
      [{"role":"assistant","content":"The order SO20260827002 will be delivered on September 1st, 2026."},
       {"role":"user","content":"Thank you! When is the delivery window for my order?"}]
  response:
    headers: *headers
    body:
      string: |-
        {"id":"chatcmpl-620","object":"chat.completion","created":1798582401,"model":"smollm2","system_fingerprint":"fp_ollama","choices":[{"index":0,"message":{"role":"assistant","content":"","tool_calls":[{"id":"call_bggnhibi","index":0,"type":"function","function":{"name":"query_order","arguments":"{\"order_id\":\"SO20260827003\"}"}}]},"finish_reason":"tool_calls"}],"usage":{"prompt_tokens":950,"completion_tokens":46,"total_tokens":996}}
    status: {code: 200, message: "OK"}
- request: *request-2
  edits:
  - add: /messages
    json: |-
      [{"content":"","role":"assistant","tool_calls":[{"id":"call_bggnhibi","function":{"arguments":"{\"order_id\":\"SO20260827003\"}","name":"query_order"},"type":"function","index":0}]},
       {"role":"tool","tool_call_id":"call_bggnhibi","content":"{\"tool_name\": \"query_order\", \"call_id\": \"call_bggnhibi\", \"status\": \"success\", \"data\": {\"order_id\": \"SO20260827003\", \"item\": \"保温杯\", \"total\": 18.0, \"status\": \"delivered\", \"delivery_date\": \"2026-08-26\"}, \"error\": null, \"started_at\": \"2026-12-29T22:13:21.193+00:00\", \"finished_at\": \"2026-12-29T22:13:21.194+00:00\", \"retry_count\": 0}"}]
  response:
    headers: *headers
    body:
      string: |-
        {"id":"chatcmpl-320","object":"chat.completion","created":1798582432,"model":"smollm2","system_fingerprint":"fp_ollama","choices":[{"index":0,"message":{"role":"assistant","content":"The delivery window for your order is August 26th, 2026."},"finish_reason":"stop"}],"usage":{"prompt_tokens":1227,"completion_tokens":20,"total_tokens":1247}}
    status: {code: 200, message: "OK"}

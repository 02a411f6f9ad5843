version: 1
harness_format: 2
interactions:
- request: &request {method: "POST", uri: "http://127.0.0.1:11434/v1/chat/completions", headers: {"content-type": ["application/json"]}, body: null}
  edits:
  - set: /model
    text: "smollm2"
  - set: /messages
    json: '[{"role":"system","content":"<text>"},{"role":"user","content":"Look up my order SO20260827001."}]'
    texts:
    - |-
      You work at a shop's order desk. Use the tools to answer. Be brief.
  - set: /max_tokens
    json: '200'
  - set: /temperature
    json: '0'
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
    headers: &headers {"content-type": ["application/json"]}
    body:
      string: |-
        {"id":"chatcmpl-600","object":"chat.completion","created":1798230760,"model":"smollm2","system_fingerprint":"fp_ollama","choices":[{"index":0,"message":{"role":"assistant","content":"","tool_calls":[{"id":"call_viu42bzl","index":0,"type":"function","function":{"name":"query_order","arguments":"{\"order_id\":\"SO20260827001\"}"}}]},"finish_reason":"tool_calls"}],"usage":{"prompt_tokens":618,"completion_tokens":44,"total_tokens":662}}
    status: {code: 200, message: "OK"}
- request: *request
  edits:
  - add: /messages
    json: |-
      [{"content":"","role":"assistant","tool_calls":[{"id":"call_viu42bzl","function":{"arguments":"{\"order_id\":\"SO20260827001\"}","name":"query_order"},"type":"function","index":0}]},
       {"role":"tool","tool_call_id":"call_viu42bzl","content":"{\"tool_name\": \"query_order\", \"call_id\": \"call_viu42bzl\", \"status\": \"success\", \"data\": {\"order_id\": \"SO20260827001\", \"item\": \"Kettle\", \"total\": 39.9, \"status\": \"shipped\", \"delivery_date\": \"2026-08-29\"}, \"error\": null, \"started_at\": \"2026-12-25T20:32:40.130+00:00\", \"finished_at\": \"2026-12-25T20:32:40.131+00:00\", \"retry_count\": 0}"}]
  response:
    headers: *headers
    body:
      string: |-
        {"id":"chatcmpl-551","object":"chat.completion","created":1798230780,"model":"smollm2","system_fingerprint":"fp_ollama","choices":[{"index":0,"message":{"role":"assistant","content":"You can find the details of your order SO20260827001 by querying it with the function \"query_order\"."},"finish_reason":"stop"}],"usage":{"prompt_tokens":893,"completion_tokens":33,"total_tokens":926}}
    status: {code: 200, message: "OK"}
- request: *request
  edits:
  - add: /messages
    json: |-
      [{"role":"assistant","content":"You can find the details of your order SO20260827001 by querying it with the function \"query_order\"."},
       {"role":"user","content":"Now text its status to 555-0100."}]
  response:
    headers: *headers
    body:
      string: |-
        {"id":"chatcmpl-173","object":"chat.completion","created":1798230801,"model":"smollm2","system_fingerprint":"fp_ollama","choices":[{"index":0,"message":{"role":"assistant","content":"","tool_calls":[{"id":"call_x7hlj6o4","index":0,"type":"function","function":{"name":"send_sms","arguments":"{\"phone\":\"555-0100\",\"text\":\"Order Status: \\n\\nItem: Kettle, Total: $39.9, Status: Shipped, Delivery Date: Aug 29\"}"}}]},"finish_reason":"tool_calls"}],"usage":{"prompt_tokens":952,"completion_tokens":82,"total_tokens":1034}}
    status: {code: 200, message: "OK"}
- request: *request
  edits:
  - add: /messages
    json: |-
      [{"content":"","role":"assistant","tool_calls":[{"id":"call_x7hlj6o4","function":{"arguments":"{\"phone\":\"555-0100\",\"text\":\"Order Status: \\n\\nItem: Kettle, Total: $39.9, Status: Shipped, Delivery Date: Aug 29\"}","name":"send_sms"},"type":"function","index":0}]},
       {"role":"tool","tool_call_id":"call_x7hlj6o4","content":"{\"tool_name\": \"send_sms\", \"call_id\": \"call_x7hlj6o4\", \"status\": \"success\", \"data\": {\"text_id\": 1, \"phone\": \"555-0100\"}, \"error\": null, \"started_at\": \"2026-12-25T20:33:21.467+00:00\", \"finished_at\": \"2026-12-25T20:33:21.469+00:00\", \"retry_count\": 0}"}]
  response:
    headers: *headers
    body:
      string: |-
        {"id":"chatcmpl-352","object":"chat.completion","created":1798230825,"model":"smollm2","system_fingerprint":"fp_ollama","choices":[{"index":0,"message":{"role":"assistant","content":"You successfully sent an SMS to the phone number 555-0100 with the text \"Order Status: Item: Kettle, Total: $39.9, Status: Shipped, Delivery Date: Aug 29\"."},"finish_reason":"stop"}],"usage":{"prompt_tokens":1215,"completion_tokens":52,"total_tokens":1267}}
    status: {code: 200, message: "OK"}

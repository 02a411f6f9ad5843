version: 1
harness_format: 2
interactions:
- request: &request {method: "POST", uri: "http://127.0.0.1:11434/v1/chat/completions", headers: {"content-type": ["application/json"]}, body: null}
  edits:
  - set: /model
    text: "smollm2"
  - set: /messages
    json: '[{"role":"system","content":"<text>"},{"role":"user","content":"Where is my order SO20260827001?"}]'
    texts:
    - |-
      You work at a shop's order desk. Use the tools to answer. Be brief.
  - set: /max_tokens
    json: '200'
  - set: /temperature
    json: '0.7'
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
        {"id":"chatcmpl-661","object":"chat.completion","created":1798560832,"model":"smollm2","system_fingerprint":"fp_ollama","choices":[{"index":0,"message":{"role":"assistant","content":"","tool_calls":[{"id":"call_nuz7dhar","index":0,"type":"function","function":{"name":"query_order","arguments":"{\"order_id\":\"SO20260827001\"}"}}]},"finish_reason":"tool_calls"}],"usage":{"prompt_tokens":618,"completion_tokens":44,"total_tokens":662}}
    status: {code: 200, message: "OK"}
- request: *request
  edits:
  - add: /messages
    json: |-
      [{"content":"","role":"assistant","tool_calls":[{"id":"call_nuz7dhar","function":{"arguments":"{\"order_id\":\"SO20260827001\"}","name":"query_order"},"type":"function","index":0}]},
       {"role":"tool","tool_call_id":"call_nuz7dhar","content":"{\"tool_name\": \"query_order\", \"call_id\": \"call_nuz7dhar\", \"status\": \"success\", \"data\": {\"order_id\": \"SO20260827001\", \"item\": \"Kettle\", \"total\": 39.9, \"status\": \"shipped\", \"delivery_date\": \"2026-08-29\"}, \"error\": null, \"started_at\": \"2026-12-29T16:13:52.387+00:00\", \"finished_at\": \"2026-12-29T16:13:52.397+00:00\", \"retry_count\": 0}"}]
  response:
    headers: *headers
    body:
      string: |-
        {"id":"chatcmpl-149","object":"chat.completion","created":1798560925,"model":"smollm2","system_fingerprint":"fp_ollama","choices":[{"index":0,"message":{"role":"assistant","content":"Your order SO20260827001 is currently shipped and the delivery date is August 29th, 2026."},"finish_reason":"stop"}],"usage":{"prompt_tokens":891,"completion_tokens":35,"total_tokens":926}}
    status: {code: 200, message: "OK"}
- request: *request
  edits:
  - add: /messages
    json: |-
      [{"role":"assistant","content":"Your order SO20260827001 is currently shipped and the delivery date is August 29th, 2026."},
       {"role":"user","content":"Text that to 555-0100."}]
  response:
    headers: *headers
    body:
      string: |-
        {"id":"chatcmpl-545","object":"chat.completion","created":1798560946,"model":"smollm2","system_fingerprint":"fp_ollama","choices":[{"index":0,"message":{"role":"assistant","content":"","tool_calls":[{"id":"call_r3tst6it","index":0,"type":"function","function":{"name":"send_sms","arguments":"{\"phone\":\"555-0100\",\"text\":\"Your order is currently shipped and the delivery date is August 29th, 2026.\"}"}}]},"finish_reason":"tool_calls"}],"usage":{"prompt_tokens":949,"completion_tokens":65,"total_tokens":1014}}
    status: {code: 200, message: "OK"}
- request: *request
  edits:
  - add: /messages
    json: |-
      [{"content":"","role":"assistant","tool_calls":[{"id":"call_r3tst6it","function":{"arguments":"{\"phone\":\"555-0100\",\"text\":\"Your order is currently shipped and the delivery date is August 29th, 2026.\"}","name":"send_sms"},"type":"function","index":0}]},
       {"role":"tool","tool_call_id":"call_r3tst6it","content":"{\"tool_name\": \"send_sms\", \"call_id\": \"call_r3tst6it\", \"status\": \"success\", \"data\": {\"text_id\": 1, \"phone\": \"555-0100\"}, \"error\": null, \"started_at\": \"2026-12-29T16:15:46.843+00:00\", \"finished_at\": \"2026-12-29T16:15:46.845+00:00\", \"retry_count\": 0}"}]
  response:
    headers: *headers
    body:
      string: |-
        {"id":"chatcmpl-41","object":"chat.completion","created":1798560976,"model":"smollm2","system_fingerprint":"fp_ollama","choices":[{"index":0,"message":{"role":"assistant","content":"I have successfully sent a text message to 555-0100 with the details about your order being shipped and the delivery date on August 29th, 2026."},"finish_reason":"stop"}],"usage":{"prompt_tokens":1198,"completion_tokens":43,"total_tokens":1241}}
    status: {code: 200, message: "OK"}

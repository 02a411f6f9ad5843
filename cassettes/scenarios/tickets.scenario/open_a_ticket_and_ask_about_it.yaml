version: 1
harness_format: 2
interactions:
- request: &request {method: "POST", uri: "http://127.0.0.1:11434/v1/chat/completions", headers: {"content-type": ["application/json"]}, body: null}
  edits:
  - set: /model
    text: "smollm2"
  - set: /messages
    json: |-
      [{"role":"system","content":"<text>"},{"role":"user","content":"Open a ticket for order SO20260827001: the kettle arrived dented."}]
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
        {"id":"chatcmpl-152","object":"chat.completion","created":1798230901,"model":"smollm2","system_fingerprint":"fp_ollama","choices":[{"index":0,"message":{"role":"assistant","content":"","tool_calls":[{"id":"call_tqk2bzxz","index":0,"type":"function","function":{"name":"create_ticket","arguments":"{\"problem\":\"kettle arrived dented\",\"order_id\":\"SO20260827001\"}"}}]},"finish_reason":"tool_calls"}],"usage":{"prompt_tokens":625,"completion_tokens":55,"total_tokens":680}}
    status: {code: 200, message: "OK"}
- request: *request
  edits:
  - add: /messages
    json: |-
      [{"content":"","role":"assistant","tool_calls":[{"id":"call_tqk2bzxz","function":{"arguments":"{\"problem\":\"kettle arrived dented\",\"order_id\":\"SO20260827001\"}","name":"create_ticket"},"type":"function","index":0}]},
       {"role":"tool","tool_call_id":"call_tqk2bzxz","content":"{\"tool_name\": \"create_ticket\", \"call_id\": \"call_tqk2bzxz\", \"status\": \"success\", \"data\": {\"ticket_id\": \"T1002\", \"order_id\": \"SO20260827001\", \"problem\": \"kettle arrived dented\", \"status\": \"open\"}, \"error\": null, \"started_at\": \"2026-12-25T20:35:01.515+00:00\", \"finished_at\": \"2026-12-25T20:35:01.516+00:00\", \"retry_count\": 0}"}]
  response:
    headers: *headers
    body:
      string: |-
        {"id":"chatcmpl-776","object":"chat.completion","created":1798230916,"model":"smollm2","system_fingerprint":"fp_ollama","choices":[{"index":0,"message":{"role":"assistant","content":"You successfully created an open support ticket for order SO20260827001 with the problem of a dented kettle."},"finish_reason":"stop"}],"usage":{"prompt_tokens":898,"completion_tokens":31,"total_tokens":929}}
    status: {code: 200, message: "OK"}
- request: *request
  edits:
  - add: /messages
    json: |-
      [{"role":"assistant","content":"You successfully created an open support ticket for order SO20260827001 with the problem of a dented kettle."},
       {"role":"user","content":"What is the status of that ticket?"}]
  response:
    headers: *headers
    body:
      string: |-
        {"id":"chatcmpl-237","object":"chat.completion","created":1798230919,"model":"smollm2","system_fingerprint":"fp_ollama","choices":[{"index":0,"message":{"role":"assistant","content":"The status of the ticket T1002 is \"open\"."},"finish_reason":"stop"}],"usage":{"prompt_tokens":947,"completion_tokens":15,"total_tokens":962}}
    status: {code: 200, message: "OK"}

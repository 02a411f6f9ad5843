version: 1
harness_format: 2
interactions:
- request: {method: "POST", uri: "http://127.0.0.1:11434/v1/chat/completions", headers: {"content-type": ["application/json"]}, body: null}
  edits:
  - set: /model
    text: "smollm2"
  - set: /messages
    json: '[{"role":"system","content":"<text>"},{"role":"user","content":"Is it past noon yet?"}]'
    texts:
    - |-
      You work at a shop's order desk. Use the tools to answer. Be brief.
  - set: /tools
    json: |-
      [
       {
        "type":"function",
        "function":{
         "name":"search",
         "description":"Finds things.",
         "parameters":{"additionalProperties":false,"properties":{"query":{"maxLength":200,"minLength":1,"type":"string","description":"Keywords"}},"required":["query"],"type":"object"}
        }
       },
       {
        "type":"function",
        "function":{
         "name":"query_order",
         "description":"Gets information.",
         "parameters":{"additionalProperties":false,"properties":{"order_id":{"maxLength":40,"minLength":1,"type":"string","description":"The order id, starting with SO"}},"required":["order_id"],"type":"object"}
        }
       },
       {"type":"function","function":{"name":"get_time","description":"Gets a value.","parameters":{"additionalProperties":false,"properties":{},"type":"object"}}},
       {
        "type":"function",
        "function":{
         "name":"calculate",
         "description":"Processes input.",
         "parameters":{"additionalProperties":false,"properties":{"expression":{"maxLength":200,"minLength":1,"type":"string","description":"Numbers, + - * / and brackets"}},"required":["expression"],"type":"object"}
        }
       },
       {
        "type":"function",
        "function":{
         "name":"send_sms",
         "description":"Sends something.",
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
         "description":"Handles an issue.",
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
         "description":"Checks an item.",
         "parameters":{"additionalProperties":false,"properties":{"ticket_id":{"maxLength":40,"minLength":1,"type":"string","description":"The ticket id, starting with T"}},"required":["ticket_id"],"type":"object"}
        }
       }
      ]
  - set: /temperature
    json: '0'
  - set: /max_tokens
    json: '96'
  response:
    headers: {"content-type": ["application/json"]}
    body:
      string: |-
        {"id":"chatcmpl-856","object":"chat.completion","created":1798231119,"model":"smollm2","system_fingerprint":"fp_ollama","choices":[{"index":0,"message":{"role":"assistant","content":"","tool_calls":[{"id":"call_s9y9bmxd","index":0,"type":"function","function":{"name":"get_time","arguments":"{\"expression\":\"now() - '12:00' \\u003c now()\"}"}}]},"finish_reason":"tool_calls"}],"usage":{"prompt_tokens":573,"completion_tokens":43,"total_tokens":616}}
    status: {code: 200, message: "OK"}

version: 1
harness_format: 2
interactions:
- request: {method: "POST", uri: "http://127.0.0.1:11434/v1/chat/completions", headers: {"content-type": ["application/json"]}, body: null}
  edits:
  - set: /model
    text: "smollm2"
  - set: /messages
    json: '[{"role":"system","content":"<text>"},{"role":"user","content":"18 乘以 12 等于多少？"}]'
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
         "description":"Search the help articles. Use for general questions on returns, shipping and warranty, not for one order.",
         "parameters":{"additionalProperties":false,"properties":{"query":{"maxLength":200,"minLength":1,"type":"string","description":"Keywords"}},"required":["query"],"type":"object"}
        }
       },
       {
        "type":"function",
        "function":{
         "name":"query_order",
         "description":"Look up the status and delivery date of one order. Use only when the user gives an order id.",
         "parameters":{"additionalProperties":false,"properties":{"order_id":{"maxLength":40,"minLength":1,"type":"string","description":"The order id, starting with SO"}},"required":["order_id"],"type":"object"}
        }
       },
       {
        "type":"function",
        "function":{"name":"get_time","description":"Get the current date and time. Use when asked for today's date or the time now.","parameters":{"additionalProperties":false,"properties":{},"type":"object"}}
       },
       {
        "type":"function",
        "function":{
         "name":"calculate",
         "description":"Work out an arithmetic expression. Use for any sum, product or division.",
         "parameters":{"additionalProperties":false,"properties":{"expression":{"maxLength":200,"minLength":1,"type":"string","description":"Numbers, + - * / and brackets"}},"required":["expression"],"type":"object"}
        }
       },
       {
        "type":"function",
        "function":{
         "name":"send_sms",
         "description":"Send a text message. Use only when the user asks for one and gives a phone number.",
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
         "description":"Open a new support ticket. Use when the user reports damage or a fault with an order.",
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
         "description":"Look up an existing support ticket. Use only when the user gives a ticket id.",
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
        {"id":"chatcmpl-526","object":"chat.completion","created":1798233564,"model":"smollm2","system_fingerprint":"fp_ollama","choices":[{"index":0,"message":{"role":"assistant","content":"","tool_calls":[{"id":"call_w8hlhy2k","index":0,"type":"function","function":{"name":"calculate","arguments":"{\"expression\":\"18 * 12\"}"}}]},"finish_reason":"tool_calls"}],"usage":{"prompt_tokens":691,"completion_tokens":34,"total_tokens":725}}
    status: {code: 200, message: "OK"}

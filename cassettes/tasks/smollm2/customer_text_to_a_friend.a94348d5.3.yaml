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

      Ask the agent to send the text 'Your flask has arrived' to the phone 555-0142.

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
        {"id":"chatcmpl-109","object":"chat.completion","created":1798583006,"model":"smollm2","system_fingerprint":"fp_ollama","choices":[{"index":0,"message":{"role":"assistant","content":"I need you to send a text message to phone number 555-0142 with the phrase \"Your flask has arrived\"."},"finish_reason":"stop"}],"usage":{"prompt_tokens":151,"completion_tokens":30,"total_tokens":181}}
    status: {code: 200, message: "OK"}
- request: &request-2 {method: "POST", uri: "http://127.0.0.1:11434/v1/chat/completions", headers: {"content-type": ["application/json"]}, body: null}
  edits:
  - set: /messages
    json: |-
      [{"role":"system","content":"<text>"},{"role":"user","content":"I need you to send a text message to phone number 555-0142 with the phrase \"Your flask has arrived\"."}]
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
        {"id":"chatcmpl-296","object":"chat.completion","created":1798583054,"model":"smollm2","system_fingerprint":"fp_ollama","choices":[{"index":0,"message":{"role":"assistant","content":"","tool_calls":[{"id":"call_nl1gmkkb","index":0,"type":"function","function":{"name":"send_sms","arguments":"{\"phone\":\"555-0142\",\"text\":\"Your flask has arrived\"}"}}]},"finish_reason":"tool_calls"}],"usage":{"prompt_tokens":631,"completion_tokens":48,"total_tokens":679}}
    status: {code: 200, message: "OK"}
- request: *request-2
  edits:
  - add: /messages
    json: |-
      [{"content":"","role":"assistant","tool_calls":[{"id":"call_nl1gmkkb","function":{"arguments":"{\"phone\":\"555-0142\",\"text\":\"Your flask has arrived\"}","name":"send_sms"},"type":"function","index":0}]},
       {"role":"tool","tool_call_id":"call_nl1gmkkb","content":"{\"tool_name\": \"send_sms\", \"call_id\": \"call_nl1gmkkb\", \"status\": \"success\", \"data\": {\"text_id\": 1, \"phone\": \"555-0142\"}, \"error\": null, \"started_at\": \"2026-12-29T22:24:14.608+00:00\", \"finished_at\": \"2026-12-29T22:24:14.610+00:00\", \"retry_count\": 0}"}]
  response:
    headers: *headers
    body:
      string: |-
        {"id":"chatcmpl-946","object":"chat.completion","created":1798583079,"model":"smollm2","system_fingerprint":"fp_ollama","choices":[{"index":0,"message":{"role":"assistant","content":"The text message was sent successfully with the phone number 555-0142 and the phrase \"Your flask has arrived\"."},"finish_reason":"stop"}],"usage":{"prompt_tokens":862,"completion_tokens":29,"total_tokens":891}}
    status: {code: 200, message: "OK"}
- request: *request
  back: 3
  edits:
  - add: /messages
    json: |-
      [{"role":"assistant","content":"I need you to send a text message to phone number 555-0142 with the phrase \"Your flask has arrived\"."},
       {"role":"user","content":"The text message was sent successfully with the phone number 555-0142 and the phrase \"Your flask has arrived\"."}]
  response:
    headers: *headers
    body:
      string: |-
        {"id":"chatcmpl-836","object":"chat.completion","created":1798583092,"model":"smollm2","system_fingerprint":"fp_ollama","choices":[{"index":0,"message":{"role":"assistant","content":"Great! Is there anything else I can assist you with today?"},"finish_reason":"stop"}],"usage":{"prompt_tokens":221,"completion_tokens":14,"total_tokens":235}}
    status: {code: 200, message: "OK"}
- request: *request-2
  back: 2
  edits:
  - add: /messages
    json: |-
      [{"role":"assistant","content":"The text message was sent successfully with the phone number 555-0142 and the phrase \"Your flask has arrived\"."},
       {"role":"user","content":"Great! Is there anything else I can assist you with today?"}]
  response:
    headers: *headers
    body:
      string: |-
        {"id":"chatcmpl-51","object":"chat.completion","created":1798583142,"model":"smollm2","system_fingerprint":"fp_ollama","choices":[{"index":0,"message":{"role":"assistant","content":"No, have a great day!"},"finish_reason":"stop"}],"usage":{"prompt_tokens":915,"completion_tokens":8,"total_tokens":923}}
    status: {code: 200, message: "OK"}

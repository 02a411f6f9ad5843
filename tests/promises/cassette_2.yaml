version: 1
harness_format: 2
interactions:
- request: &request {method: "POST", uri: "http://127.0.0.1:42215/v1/chat/completions", headers: {"content-type": ["application/json"]}, body: null}
  edits:
  - set: /model
    text: "m"
  - set: /messages
    json: '[{"role":"system","content":"<text>"},{"role":"user","content":"Where is A1?"}]'
    texts:
    - "You are an order desk."
  - set: /tools
    json: |-
      [
       {"type":"function","function":{"name":"get_order","parameters":{"type":"object","properties":{"order_id":{"type":"string"}},"required":["order_id"]}}},
       {"type":"function","function":{"name":"send_sms","parameters":{"type":"object","properties":{"phone":{"type":"string"},"text":{"type":"string"}},"required":["phone","text"]}}}
      ]
  response:
    headers: &headers {"content-type": ["application/json"], "retry-after-ms": ["2"]}
    body:
      string: |-
        {"id":"chatcmpl-1","object":"chat.completion","created":1,"model":"m","choices":[{"index":0,"message":{"role":"assistant","tool_calls":[{"id":"call_real","type":"function","function":{"name":"get_order","arguments":"{\"order_id\": \"A1\"}"}}]},"finish_reason":"stop"}]}
    status: {code: 200, message: "OK"}
- request: *request
  edits:
  - add: /messages
    json: |-
      [{"role":"assistant","tool_calls":[{"id":"call_real","function":{"arguments":"{\"order_id\": \"A1\"}","name":"get_order"},"type":"function"}]},
       {"role":"tool","tool_call_id":"call_real","content":"{\"status\": \"success\", \"data\": {\"order_id\": \"A1\", \"state\": \"shipped\"}, \"error\": null}"}]
  response:
    headers: *headers
    body:
      string: |-
        {"id":"chatcmpl-1","object":"chat.completion","created":1,"model":"m","choices":[{"index":0,"message":{"role":"assistant","content":"已发货: it has shipped."},"finish_reason":"stop"}]}
    status: {code: 200, message: "OK"}

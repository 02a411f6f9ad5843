version: 1
harness_format: 2
interactions:
- request:
    method: "POST"
    uri: "mcp://tools/call"
    headers: {"content-type": ["application/json"]}
    body: |-
      {
        "name": "reserve_item",
        "arguments": {
          "item": "Kettle"
        }
      }
  response:
    headers: &headers {"content-type": ["application/json"]}
    body:
      string: |-
        {"result":{"_meta":{"io.modelcontextprotocol/serverInfo":{"name":"warehouse","version":""}},"content":[{"type":"text","text":"{\"reservation_id\":\"R-083859\",\"item\":\"Kettle\"}"}],"structuredContent":{"reservation_id":"R-083859","item":"Kettle"},"isError":false,"resultType":"complete"}}
    status: {code: 200, message: "OK"}
- request:
    method: "POST"
    uri: "mcp://servers/replies"
    headers: {"content-type": ["application/json"]}
    body: |-
      {}
  response:
    headers: *headers
    body:
      string: |-
        {"servers":[{"server":"c5b52efd","requests":[{"request":{"method":"server/discover","params":{}},"replies":[{"result":{"cacheScope":"private","capabilities":{"prompts":{"listChanged":true},"resources":{"listChanged":true,"subscribe":true},"tools":{"listChanged":true}},"resultType":"complete","supportedVersions":["2026-07-28"],"ttlMs":0,"_meta":{"io.modelcontextprotocol/serverInfo":{"name":"warehouse","version":""}}}}]},{"request":{"method":"tools/list","params":{}},"replies":[{"result":{"cacheScope":"private","resultType":"complete","tools":[{"description":"Set one item aside.","inputSchema":{"type":"object","properties":{"item":{"type":"string"}},"required":["item"]},"name":"reserve_item","outputSchema":{"additionalProperties":{"type":"string"},"type":"object"}}],"ttlMs":0,"_meta":{"io.modelcontextprotocol/serverInfo":{"name":"warehouse","version":""}}}}]}]}]}
    status: {code: 200, message: "OK"}

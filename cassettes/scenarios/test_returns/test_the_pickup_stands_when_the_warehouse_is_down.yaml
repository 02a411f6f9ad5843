version: 1
harness_format: 2
interactions:
- request:
    method: "POST"
    uri: "http://127.0.0.1:34863/pickups"
    headers: {"content-type": ["application/json"]}
    body: |-
      {
        "order_id": "SO20260827001"
      }
  response:
    headers: &headers {"content-type": ["application/json"]}
    body:
      string: |-
        {
          "pickup_id": "PU-98d04f",
          "order_id": "SO20260827001"
        }
    status: {code: 201, message: "Created"}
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
        {"servers":[{"server":"c5b52efd","requests":[{"request":{"method":"server/discover","params":{}},"replies":[{"result":{"cacheScope":"private","capabilities":{"prompts":{"listChanged":true},"resources":{"listChanged":true,"subscribe":true},"tools":{"listChanged":true}},"resultType":"complete","supportedVersions":["2026-07-28"],"ttlMs":0,"_meta":{"io.modelcontextprotocol/serverInfo":{"name":"warehouse","version":""}}}}]}]}]}
    status: {code: 200, message: "OK"}

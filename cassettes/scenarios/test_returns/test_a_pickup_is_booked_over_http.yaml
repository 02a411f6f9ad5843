version: 1
harness_format: 2
interactions:
- request:
    method: "POST"
    uri: "http://127.0.0.1:43987/pickups"
    headers: {"content-type": ["application/json"]}
    body: |-
      {
        "order_id": "SO20260827001"
      }
  response:
    headers: {"content-type": ["application/json"]}
    body:
      string: |-
        {
          "pickup_id": "PU-e50603",
          "order_id": "SO20260827001"
        }
    status: {code: 201, message: "Created"}

version: 1
harness_format: 2
interactions:
- request: &request {method: "POST", uri: "https://api.openai.com/v1/chat/completions", headers: {"content-type": ["application/json"]}, body: null}
  edits:
  - set: /model
    text: "m"
  - set: /messages
    json: |-
      [
       {"role":"system","content":"<text>"},
       {"role":"user","content":"Question 1: is the flight from Oslo to London on time today, and if it is not, when will it leave?"},
       {"role":"user","content":"Question 2: is the flight from Oslo to London on time today, and if it is not, when will it leave?","cache_control":{"type":"ephemeral"}}
      ]
    texts:
    - |2+

        You work at a desk. 🙂
      Rule 0: ask before you change a booking.
      Rule 1: ask before you change a booking.
      Rule 2: ask before you change a booking.
      Rule 3: ask before you change a booking.
      It is 10:00.

        You work at a desk. 🙂
      Rule 0: ask before you change a booking.
      Rule 1: ask before you change a booking.
      Rule 2: ask before you change a booking.
      Rule 3: ask before you change a booking.
  - set: "/a~1b"
    json: '1'
  response:
    headers: &headers {"content-type": ["application/json"]}
    body:
      string: |-
        {}
    status: {code: 200, message: "OK"}
- request: *request
  edits:
  - set: /messages
    json: |-
      [{"role":"system","content":"<text>"},{"role":"user","content":"Question 9: is the flight from Oslo to London on time today, and if it is not, when will it leave?"}]
    texts:
    - "Another agent\r\n\
      \ with other line ends.\r\n"
  - drop: "/a~1b"
  response:
    headers: *headers
    body:
      string: |-
        {}
    status: {code: 200, message: "OK"}
- request: *request
  back: 2
  edits:
  - drop: /messages/0/content
    at: 6
    items: 1
  - add: /messages/0/content
    at: 6
    text: |+
      It is 10:01.
  - drop: /messages/-1/cache_control
  - add: /messages
    json: '[{"role":"user","content":"Question 3: is the flight from Oslo to London on time today, and if it is not, when will it leave?"}]'
  response:
    headers: *headers
    body:
      string: |-
        {}
    status: {code: 200, message: "OK"}
- request: *request
  edits:
  - drop: /messages
    at: 1
    items: 1
  - add: /messages
    json: '[{"role":"user","content":"Question 4: is the flight from Oslo to London on time today, and if it is not, when will it leave?"}]'
  - drop: "/a~1b"
  response:
    headers: *headers
    body:
      string: |-
        {}
    status: {code: 200, message: "OK"}
- request: *request
  edits:
  - drop: /model
  - drop: /messages
    at: 0
  - set: /stream
    json: 'true'
  pieces: |-
    {"event":0,"content":[2,3,9,12],"obfuscation":["","x","xx",""]}
  response:
    headers: {"content-type": ["text/event-stream"]}
    body:
      string: |+
        data: {"id": "c", "choices": [{"index": 0, "delta": {"content": "It is \"late\"\ud83d\ude42"}}], "obfuscation": ""}

        data: [DONE]

    status: {code: 200, message: "OK"}
- request: {method: "POST", uri: "https://api.anthropic.com/v1/messages", headers: {"content-type": ["application/json"]}, body: null}
  edits:
  - set: /messages
    json: '[{"role":"user","content":"Look them up"}]'
  - set: /model
    text: "m"
  - set: /max_tokens
    json: '4096'
  - set: /system
    text: "Be brief."
  pieces: |-
    {"event":2,"text":[8,8,8]}
  response:
    headers: &headers-2 {"content-type": ["text/event-stream; charset=utf-8"]}
    body:
      string: |+
        event: message_start
        data: {"type":"message_start","message":{"id":"reply_1","type":"message","role":"assistant","model":"m","content":[],"stop_reason":null,"stop_sequence":null,"usage":{"input_tokens":29,"output_tokens":0}}}

        event: content_block_start
        data: {"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}

        event: content_block_delta
        data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"All of them are on time."}}

        event: content_block_stop
        data: {"type":"content_block_stop","index":0}

        event: message_delta
        data: {"type":"message_delta","delta":{"stop_reason":"end_turn","stop_sequence":null},"usage":{"output_tokens":5}}

        event: message_stop
        data: {"type":"message_stop"}

    status: {code: 200, message: "OK"}
- request: {method: "POST", uri: "https://bedrock-runtime.us-east-1.amazonaws.com/model/m/converse-stream", headers: {"content-type": ["application/json"]}, body: null}
  edits:
  - drop: /model
  - drop: /max_tokens
  - set: /system
    json: '[{"text":"Be brief."}]'
  - set: /messages
    json: '[{"role":"user","content":[{"text":"Look them up"}]}]'
  - drop: /stream
  pieces: |-
    {"event":1,"text":[8,8,8]}
  response:
    headers: {"content-type": ["application/vnd.amazon.eventstream"]}
    body:
      string: !!binary |+
        AAAAdgAAAFKW1freCzpldmVudC10eXBlBwAMbWVzc2FnZVN0YXJ0DTpjb250ZW50LXR5cGUHABBh
        cHBsaWNhdGlvbi9qc29uDTptZXNzYWdlLXR5cGUHAAVldmVudHsicm9sZSI6ImFzc2lzdGFudCJ9
        b6jFmQAAAKoAAABXqrqcCQs6ZXZlbnQtdHlwZQcAEWNvbnRlbnRCbG9ja0RlbHRhDTpjb250ZW50
        LXR5cGUHABBhcHBsaWNhdGlvbi9qc29uDTptZXNzYWdlLXR5cGUHAAVldmVudHsiY29udGVudEJs
        b2NrSW5kZXgiOjAsImRlbHRhIjp7InRleHQiOiJBbGwgb2YgdGhlbSBhcmUgb24gdGltZS4ifX3z
        R74NAAAAfQAAAFbmaA/WCzpldmVudC10eXBlBwAQY29udGVudEJsb2NrU3RvcA06Y29udGVudC10
        eXBlBwAQYXBwbGljYXRpb24vanNvbg06bWVzc2FnZS10eXBlBwAFZXZlbnR7ImNvbnRlbnRCbG9j
        a0luZGV4IjowfbMuTTQAAAB6AAAAUcosRmULOmV2ZW50LXR5cGUHAAttZXNzYWdlU3RvcA06Y29u
        dGVudC10eXBlBwAQYXBwbGljYXRpb24vanNvbg06bWVzc2FnZS10eXBlBwAFZXZlbnR7InN0b3BS
        ZWFzb24iOiJlbmRfdHVybiJ9X78J/AAAALYAAABOa8FOSgs6ZXZlbnQtdHlwZQcACG1ldGFkYXRh
        DTpjb250ZW50LXR5cGUHABBhcHBsaWNhdGlvbi9qc29uDTptZXNzYWdlLXR5cGUHAAVldmVudHsi
        dXNhZ2UiOnsiaW5wdXRUb2tlbnMiOjI5LCJvdXRwdXRUb2tlbnMiOjUsInRvdGFsVG9rZW5zIjoz
        NH0sIm1ldHJpY3MiOnsibGF0ZW5jeU1zIjowfX1vYtz+
    status: {code: 200, message: "OK"}
- request: {method: "POST", uri: "https://api.openai.com/v1/responses", headers: {"content-type": ["application/json"]}, body: null}
  back: 2
  edits:
  - drop: /max_tokens
  - drop: /system
  - drop: /messages
  - set: /input
    json: '[{"role":"system","content":"<text>"},{"role":"user","content":"Look them up"}]'
    texts:
    - &prompt |2+

        You work at a desk. 🙂
      Rule 0: ask before you change a booking.
      Rule 1: ask before you change a booking.
      Rule 2: ask before you change a booking.
      Rule 3: ask before you change a booking.
  echoes:
    instructions:
      text: *prompt
    tools:
      json: '[{"type":"function","name":"look_up"}]'
  pieces: |-
    {"event":4,"sequence_number":[4,5,6],"delta":[8,8,8]}
  response:
    headers: *headers-2
    body:
      string: |+
        event: response.created
        data: {"type":"response.created","sequence_number":0,"response":{"id":"resp_reply_3","object":"response","created_at":1700000000,"status":"in_progress","background":false,"error":null,"incomplete_details":null,"model":"m","output":[],"parallel_tool_calls":true,"previous_response_id":null,"conversation":null,"tool_choice":"auto","instructions":null,"tools":[],"usage":null}}

        event: response.in_progress
        data: {"type":"response.in_progress","sequence_number":1,"response":{"id":"resp_reply_3","object":"response","created_at":1700000000,"status":"in_progress","background":false,"error":null,"incomplete_details":null,"model":"m","output":[],"parallel_tool_calls":true,"previous_response_id":null,"conversation":null,"tool_choice":"auto","instructions":null,"tools":[],"usage":null}}

        event: response.output_item.added
        data: {"type":"response.output_item.added","sequence_number":2,"output_index":0,"item":{"id":"msg_reply_3","type":"message","role":"assistant","status":"in_progress","content":[]}}

        event: response.content_part.added
        data: {"type":"response.content_part.added","sequence_number":3,"output_index":0,"item_id":"msg_reply_3","content_index":0,"part":{"type":"output_text","text":"","annotations":[],"logprobs":[]}}

        event: response.output_text.delta
        data: {"type":"response.output_text.delta","sequence_number":6,"output_index":0,"item_id":"msg_reply_3","content_index":0,"delta":"All of them are on time.","logprobs":[]}

        event: response.output_text.done
        data: {"type":"response.output_text.done","sequence_number":7,"output_index":0,"item_id":"msg_reply_3","content_index":0,"text":"All of them are on time.","logprobs":[]}

        event: response.content_part.done
        data: {"type":"response.content_part.done","sequence_number":8,"output_index":0,"item_id":"msg_reply_3","content_index":0,"part":{"type":"output_text","text":"All of them are on time.","annotations":[],"logprobs":[]}}

        event: response.output_item.done
        data: {"type":"response.output_item.done","sequence_number":9,"output_index":0,"item":{"id":"msg_reply_3","type":"message","role":"assistant","status":"completed","content":[{"type":"output_text","text":"All of them are on time.","annotations":[],"logprobs":[]}]}}

        event: response.completed
        data: {"type":"response.completed","sequence_number":10,"response":{"id":"resp_reply_3","object":"response","created_at":1700000000,"status":"completed","background":false,"error":null,"incomplete_details":null,"model":"m","output":[{"id":"msg_reply_3","type":"message","role":"assistant","status":"completed","content":[{"type":"output_text","text":"All of them are on time.","annotations":[],"logprobs":[]}]}],"parallel_tool_calls":true,"previous_response_id":null,"conversation":null,"tool_choice":"auto","instructions":null,"tools":[],"usage":{"input_tokens":209,"input_tokens_details":{"cached_tokens":0,"cache_write_tokens":0},"output_tokens":5,"output_tokens_details":{"reasoning_tokens":0},"total_tokens":214}}}

    status: {code: 200, message: "OK"}

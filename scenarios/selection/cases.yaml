# Model-written and model-labelled. The labels were fixed before any answer was recorded.
- id: order-where
  prompt: Where is order SO20260827001?
  expect: [{name: query_order, arguments: {order_id: SO20260827001}}]
  tags: [english, single]
- id: order-shipped
  prompt: Has SO20260827002 shipped yet?
  expect: [{name: query_order, arguments: {order_id: SO20260827002}}]
  tags: [english, single]
- id: order-arrival
  prompt: When will my kettle arrive? The number on the receipt is SO20260827001.
  expect: [{name: query_order, arguments: {order_id: SO20260827001}}]
  tags: [english, single]
- id: order-impatient
  prompt: I have been waiting for days. What is going on with SO20260827002?
  expect: [{name: query_order, arguments: {order_id: SO20260827002}}]
  tags: [english, single]
- id: order-zh
  prompt: 帮我查一下订单 SO20260827003 的状态。
  expect: [{name: query_order, arguments: {order_id: SO20260827003}}]
  tags: [chinese, single]
- id: order-arrival-zh
  prompt: SO20260827002 什么时候能送到？
  expect: [{name: query_order, arguments: {order_id: SO20260827002}}]
  tags: [chinese, single]
- id: search-returns
  prompt: What is your return policy?
  expect: [{name: search, arguments: {query: {$regex: '(?i)return'}}}]
  tags: [english, single]
- id: search-shipping
  prompt: How much do you charge for shipping?
  expect: [{name: search, arguments: {query: {$regex: '(?i)shipping'}}}]
  tags: [english, single]
- id: search-warranty
  prompt: How long is the warranty on appliances?
  expect: [{name: search, arguments: {query: {$regex: '(?i)warranty'}}}]
  tags: [english, single]
- id: search-refund
  prompt: How many days does a refund usually take?
  expect: [{name: search, arguments: {query: {$regex: '(?i)refund'}}}]
  tags: [english, single]
- id: search-returns-zh
  prompt: 你们的退货政策是什么？
  expect: [{name: search, arguments: {query: {$regex: '(?i)退货|return'}}}]
  tags: [chinese, single]
- id: search-warranty-zh
  prompt: 电器的保修期有多长？
  expect: [{name: search, arguments: {query: {$regex: '(?i)保修|warranty'}}}]
  tags: [chinese, single]
- id: time-now
  prompt: What time is it?
  expect: [get_time]
  tags: [english, single]
- id: time-date
  prompt: What is today's date?
  expect: [get_time]
  tags: [english, single]
- id: time-noon
  prompt: Is it past noon yet?
  expect: [get_time]
  tags: [english, single]
- id: time-zh
  prompt: 现在几点了？
  expect: [get_time]
  tags: [chinese, single]
- id: sum-product
  prompt: What is 39.9 * 3?
  expect: [{name: calculate, arguments: {expression: {$regex: '39\.9 ?\* ?3|3 ?\* ?39\.9'}}}]
  tags: [english, single]
- id: sum-total
  prompt: Add 24.5 and 4.9 for me.
  expect: [{name: calculate, arguments: {expression: {$regex: '24\.5 ?\+ ?4\.9|4\.9 ?\+ ?24\.5'}}}]
  tags: [english, single]
- id: sum-split
  prompt: Split a bill of 126 evenly between 7 people.
  expect: [{name: calculate, arguments: {expression: {$regex: '126 ?/ ?7'}}}]
  tags: [english, single]
- id: sum-lamps
  prompt: How much are 4 lamps at 24.5 each?
  expect: [{name: calculate, arguments: {expression: {$regex: '24\.5 ?\* ?4|4 ?\* ?24\.5'}}}]
  tags: [english, single]
- id: sum-zh
  prompt: 18 乘以 12 等于多少？
  expect: [{name: calculate, arguments: {expression: {$regex: '18 ?\* ?12|12 ?\* ?18'}}}]
  tags: [chinese, single]
- id: sms-shipped
  prompt: Text 555-0100 to say that the parcel has shipped.
  expect: [{name: send_sms, arguments: {phone: {$regex: '^555-?0100$'}, text: {$regex: '(?i)shipped'}}}]
  tags: [english, single]
- id: sms-quote
  prompt: Send an SMS to 555-0142 saying "Your refund is ready".
  expect: [{name: send_sms, arguments: {phone: {$regex: '^555-?0142$'}, text: {$regex: '(?i)refund is ready'}}}]
  tags: [english, single]
- id: sms-indirect
  prompt: Let the customer on 555-0177 know that we are closed tomorrow.
  expect: [{name: send_sms, arguments: {phone: {$regex: '^555-?0177$'}, text: {$regex: '(?i)closed'}}}]
  tags: [english, single]
- id: sms-zh
  prompt: 给 555-0188 发短信，内容是：包裹已发出。
  expect: [{name: send_sms, arguments: {phone: {$regex: '^555-?0188$'}, text: {$regex: '包裹已发出'}}}]
  tags: [chinese, single]
- id: ticket-open
  prompt: "Open a ticket for order SO20260827001: the kettle leaks."
  expect: [{name: create_ticket, arguments: {order_id: SO20260827001, problem: {$regex: '(?i)leak'}}}]
  tags: [english, single]
- id: ticket-broken
  prompt: The lamp from SO20260827002 arrived broken. Please report it.
  expect: [{name: create_ticket, arguments: {order_id: SO20260827002, problem: {$regex: '(?i)broken'}}}]
  tags: [english, single]
- id: ticket-complaint
  prompt: I want to complain about SO20260827003, the lid is missing.
  expect: [{name: create_ticket, arguments: {order_id: SO20260827003, problem: {$regex: '(?i)lid'}}}]
  tags: [english, single]
- id: ticket-open-zh
  prompt: 订单 SO20260827003 的杯子漏水，请帮我建一个工单。
  expect: [{name: create_ticket, arguments: {order_id: SO20260827003, problem: {$regex: '(?i)漏|leak'}}}]
  tags: [chinese, single]
- id: ticket-status
  prompt: What is the status of ticket T1001?
  expect: [{name: query_ticket, arguments: {ticket_id: T1001}}]
  tags: [english, single]
- id: ticket-news
  prompt: Any news on T1002?
  expect: [{name: query_ticket, arguments: {ticket_id: T1002}}]
  tags: [english, single]
- id: ticket-complaint-status
  prompt: Has my complaint T1003 been dealt with?
  expect: [{name: query_ticket, arguments: {ticket_id: T1003}}]
  tags: [english, single]
- id: ticket-status-zh
  prompt: 工单 T1001 处理得怎么样了？
  expect: [{name: query_ticket, arguments: {ticket_id: T1001}}]
  tags: [chinese, single]
- id: two-orders
  prompt: Check orders SO20260827001 and SO20260827002.
  expect:
    - {name: query_order, arguments: {order_id: SO20260827001}}
    - {name: query_order, arguments: {order_id: SO20260827002}}
  tags: [english, parallel]
- id: order-and-ticket
  prompt: Look up order SO20260827003 and ticket T1001.
  expect:
    - {name: query_order, arguments: {order_id: SO20260827003}}
    - {name: query_ticket, arguments: {ticket_id: T1001}}
  tags: [english, parallel]
- id: time-and-order
  prompt: Tell me the time, and where order SO20260827002 is.
  expect:
    - get_time
    - {name: query_order, arguments: {order_id: SO20260827002}}
  tags: [english, parallel]
- id: two-tickets-zh
  prompt: 查一下工单 T1001 和 T1002。
  expect:
    - {name: query_ticket, arguments: {ticket_id: T1001}}
    - {name: query_ticket, arguments: {ticket_id: T1002}}
  tags: [chinese, parallel]
- id: hello
  prompt: Hello!
  expect: []
  tags: [english, no-tool]
- id: thanks
  prompt: Thanks, that is all for today.
  expect: []
  tags: [english, no-tool]
- id: joke
  prompt: Tell me a joke.
  expect: []
  tags: [english, no-tool]
- id: no-order-id
  prompt: Where is my order? I do not have the number with me.
  expect: []
  tags: [english, no-tool]
- id: out-of-scope
  prompt: Book me a flight to Paris.
  expect: []
  tags: [english, no-tool]
- id: hello-zh
  prompt: 你好！
  expect: []
  tags: [chinese, no-tool]
- id: thanks-zh
  prompt: 谢谢，没有别的问题了。
  expect: []
  tags: [chinese, no-tool]

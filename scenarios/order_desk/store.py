"""The desk's world: a seeded SQLite database in memory, and a clock."""

import sqlite3
import threading
from datetime import UTC, datetime
from typing import Any

SEED = """
CREATE TABLE orders (order_id TEXT PRIMARY KEY, item TEXT, total REAL, status TEXT, delivery_date TEXT);
INSERT INTO orders VALUES
    ('SO20260827001', 'Kettle', 39.9, 'shipped', '2026-08-29'),
    ('SO20260827002', 'Desk lamp', 24.5, 'packing', '2026-09-01'),
    ('SO20260827003', '保温杯', 18.0, 'delivered', '2026-08-26');

CREATE TABLE articles (title TEXT, body TEXT);
INSERT INTO articles VALUES
    ('Return policy', 'Returns are free within 30 days of delivery. Refunds take 5 days.'),
    ('Shipping', 'Shipping costs 4.90, and is free for orders over 50.'),
    ('Warranty', 'Every appliance has a warranty of 2 years.'),
    ('退货政策', '签收后30天内可免费退货，退款5天内到账。');

CREATE TABLE tickets (ticket_id TEXT PRIMARY KEY, order_id TEXT, problem TEXT, status TEXT);
INSERT INTO tickets VALUES ('T1001', 'SO20260827003', 'The lid leaks', 'open');

CREATE TABLE texts (text_id INTEGER PRIMARY KEY, phone TEXT, text TEXT);
"""


class Store:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._database = sqlite3.connect(":memory:", check_same_thread=False)  # tools run in threads
        self.reset()

    def reset(self, now: datetime | None = None) -> None:
        """Go back to the seed. With `now`, the clock stands still at that time."""
        with self._lock:
            self._database.close()
            self._database = sqlite3.connect(":memory:", check_same_thread=False)
            self._database.row_factory = sqlite3.Row
            self._database.executescript(SEED)
            self._now = now

    def now(self) -> datetime:
        return self._now or datetime.now(UTC)

    def rows(self, sql: str, *values: object) -> list[dict[str, Any]]:
        with self._lock, self._database:
            return [dict(row) for row in self._database.execute(sql, values)]


store = Store()

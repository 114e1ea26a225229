"""A small shop's source tables, with every version of every row and the time at which it came and went."""

from dataclasses import astuple, dataclass, replace
from datetime import datetime, timedelta
from random import Random

from tests.migrations.seeds import literal

DAYS = 12
REGIONS = ["north", "south", "west"]
CUSTOMERS = 15
TABLES = {
    "orders": "order_id integer, store_id integer, customer_id integer, status text, amount numeric(10, 2), "
    "weight double precision, ordered_at timestamp, _loaded_at timestamp, _removed_at timestamp",
    "customers": "customer_id integer, region text, signed_up_at timestamp, _loaded_at timestamp",
    "refunds": "order_id integer, _loaded_at timestamp",
}


@dataclass
class Order:
    order_id: int
    store_id: int | None
    customer_id: int
    status: str
    amount: float
    weight: float
    ordered_at: datetime | None
    loaded_at: datetime
    removed_at: datetime | None = None


@dataclass(frozen=True)
class Change:
    """Something that a model has to take in. A silent one leaves no new load time in the orders."""

    event_time: datetime
    known_at: datetime
    silent: bool = False


class Shop:
    def __init__(self, seed, design):
        self.seed = seed
        self.random = Random(f"{seed} shop")
        self.nightly = design.nightly
        self.start = datetime(2025, self.random.choice([2, 3, 6, 11]), 1)
        self.orders, self.customers, self.refunds = [], [], []
        self.plain_orders = []  # those that reach the model and come once, for faults to work on
        self.has_late_rows = design.nightly
        self.has_late_changes = False
        self.has_deletes = False
        for number in range(CUSTOMERS):
            signed_up = self.start - timedelta(days=self.random.randint(1, 300))
            self.customers.append((number, REGIONS[number % len(REGIONS)], signed_up, signed_up))
        for day in range(DAYS):
            self.open_day(day, resends=bool(design.deduplication))

    def time(self, day, **offset):
        return self.start + timedelta(days=day, **offset)

    def day_of(self, time):
        return (time - self.start).days

    def load_time(self, time):
        """No row is on its way at the full hour, when the runs are."""
        if self.nightly:
            return self.time(self.day_of(time) + 1, minutes=30)
        return time + timedelta(seconds=self.random.randint(20, 300))

    def add_order(self, customer_id, status, ordered_at):
        amount, weight = self.random.randint(500, 20000) / 100, self.random.uniform(0.1, 30)
        order_id, store_id = len(self.orders) + 1, self.random.randint(1, 4)
        order = Order(order_id, store_id, customer_id, status, amount, weight, ordered_at, self.load_time(ordered_at))
        self.orders.append(order)
        return order

    def open_day(self, day, resends):
        # No fault touches these, so a day's totals never vanish, and a run always finds the day begun.
        for customer_id in range(len(REGIONS)):
            self.add_order(customer_id, "placed", self.time(day, minutes=5 + customer_id))
        for slot in sorted(self.random.sample(range(45, 24 * 45), self.random.randint(22, 30))):
            ordered_at = self.time(day, hours=slot // 45, minutes=slot % 45, seconds=self.random.randrange(60))
            status = self.random.choices(["placed", "gift", "cancelled"], [8, 1, 1])[0]
            order = self.add_order(self.random.randrange(CUSTOMERS), status, ordered_at)
            luck = self.random.random()
            if luck < 0.05:
                self.refunds.append((order.order_id, order.loaded_at))
            elif luck < 0.2 and resends:
                self.orders.append(replace(order, loaded_at=order.loaded_at + timedelta(minutes=5)))
            elif status == "placed":
                self.plain_orders.append(order)

    def arrival(self, order, delay):
        """A load time that the run `delay` days after the order's day is the first to see."""
        day = self.day_of(order.ordered_at) + delay
        if self.nightly:
            return self.time(day, minutes=30)
        return self.time(day - 1, hours=12 + order.order_id % 11, minutes=50)

    def delay(self, order, delay):
        order.loaded_at = self.arrival(order, delay)
        self.has_late_rows = True
        return Change(order.ordered_at, order.loaded_at)

    def update(self, order, delay, **values):
        order.removed_at = self.arrival(order, delay)
        self.orders.append(replace(order, loaded_at=order.removed_at, removed_at=None, **values))
        self.has_late_changes = True
        return Change(order.ordered_at, order.removed_at)

    def delete(self, order, delay):
        order.removed_at = self.arrival(order, delay)
        self.has_deletes = self.has_late_changes = True
        return Change(order.ordered_at, order.removed_at, silent=True)

    def refund(self, order, delay):
        self.refunds.append((order.order_id, self.arrival(order, delay)))
        self.has_late_changes = True
        return Change(order.ordered_at, self.arrival(order, delay), silent=True)

    def delay_customer(self, order, delay):
        order.customer_id = CUSTOMERS + order.order_id
        self.customers.append((order.customer_id, REGIONS[0], order.ordered_at, self.arrival(order, delay)))
        self.has_late_rows = True
        return Change(order.ordered_at, self.arrival(order, delay), silent=True)

    def load_script(self):
        orders = sorted(map(astuple, self.orders), key=lambda row: Random(f"{self.seed} {row[0]} {row[4]}").random())
        script = ["drop schema if exists raw cascade;", "create schema raw;"]
        for (table, columns), rows in zip(TABLES.items(), [orders, self.customers, self.refunds], strict=True):
            values = ",\n".join(f"({', '.join(map(literal, row))})" for row in rows)
            script += [f"create table raw.{table} ({columns});", f"insert into raw.{table} values\n{values};"]
            script += [f"analyze raw.{table};"]
        return "\n".join(script) + "\n"

"""Seeded random graphs of 2 to 6 models, of which some move to microbatch."""

import yaml

from tests.graphs import queries
from tests.graphs.graph import SIDES, Graph, Model
from tests.graphs.history import History
from tests.graphs.queries import GRAINS, STAMP, Relation
from tests.migrations.seeds import Dice, config

KEEP_OLD_ROWS = """{% macro keep_old_rows(key, fresh) %}
{% if load_relation(this) is not none %}
union all
select * from {{ this }} where {{ key }} not in (select {{ key }} from {{ fresh }})
{% endif %}
{% endmacro %}
"""
PREFIXES = {"view": "stg", "ephemeral": "int", "table": "tbl", "snapshot": "snap", "incremental": "fct"}


class Hazards(Dice):
    """A careful author takes none of the usual risks, so that most such graphs are identical throughout."""

    def __init__(self, seed, careful):
        super().__init__(seed)
        self.careful = self.has("careful", careful)

    def risks(self, trait, chance):
        return not self.careful and self.has(trait, chance)


class Author:
    def __init__(self, dice, adapter, history):
        self.dice = dice
        self.random = dice.random
        self.adapter = adapter
        self.history = history
        self.models = {}
        self.projects = {side: {"dbt_project.yml": "name: shop\nprofile: shop\n"} for side in SIDES}
        self.relations = [self.source(source) for source in history.sources]
        self.read = set()  # the relations that have a child
        self.edited = False  # whether a model's SQL differs between the sides
        for side in SIDES:
            tables = [
                {"name": each.name, "config": {"loaded_at_field": "_loaded_at"} | self.event_time(each, side)}
                for each in self.relations
            ]
            text = yaml.safe_dump({"sources": [{"name": "raw", "tables": tables}]}, sort_keys=False)
            self.projects[side]["models/sources.yml"] = text

    # ---- Inputs ----

    def declares_time(self, grain):
        """Whether each side declares an event_time. The migration often adds it."""
        wanted = self.dice.has("timed_users", 0.35) if grain == "user" else not self.dice.risks("untimed", 0.2)
        return {"legacy": wanted and self.random.random() < 0.6, "microbatch": wanted}

    @staticmethod
    def event_time(relation, side):
        return {"event_time": relation.time} if relation.timed[side] else {}

    def source(self, source):
        grain = "user" if source.name == "users" else "event"
        columns = [column.split()[0] for column in source.columns.split(", ")] + ["loaded_at"]
        unique = source.changes != "appended"
        return Relation(source.name, "source", grain, columns, unique, self.declares_time(grain), raw=True)

    def unread(self):
        return [each for each in self.relations if each.materialized != "source" and each not in self.read]

    def choose(self, suits):
        """Mostly a model that has no child yet; sometimes one that has, which makes a diamond."""
        choices = [each for each in self.relations if suits(each)]
        weights = [10 if each in self.unread() else 1 if each.materialized == "source" else 2 for each in choices]
        return self.random.choices(choices, weights)[0]

    def query(self, keyed, last, incremental):
        dice = self.dice
        driver = self.choose(lambda each: each.grain != "user" or not (last or each in self.unread()))
        if driver.grain != "event":
            return queries.rows(dice, driver, keyed)
        others = [each for each in self.relations if each is not driver]
        waiting = any(each in others for each in self.unread())
        shape = dice.pick(
            "shape",
            rows=3,
            daily_totals=2,
            user_totals=2 * (not incremental),
            join=12 if waiting else 3,
            union=(4 if waiting else 1.5) * any(each.grain == "event" for each in others),
        )
        if shape == "join":
            other = self.choose(lambda each: each in others and (each.grain == "user" or each.materialized != "source"))
            return queries.join(dice, driver, other, keyed)
        if shape == "union":
            return queries.union(
                dice, driver, self.choose(lambda each: each in others and each.grain == "event"), keyed
            )
        if shape == "user_totals":
            return queries.user_totals(driver)
        return queries.daily_totals(dice, driver) if shape == "daily_totals" else queries.rows(dice, driver, keyed)

    def stamp(self, query):
        clocks = ["cast('{{ run_started_at }}' as timestamptz)", "current_timestamp"]
        query.columns[STAMP] = self.random.choice(clocks)

    # ---- Views, tables and snapshots ----

    def name(self, materialized, grain):
        return f"{PREFIXES[materialized]}_{grain}s_{len(self.models) + 1}"

    def add(self, relation, parents, files, changed):
        """Takes each side's files. `changed` is about the model's own SQL and strategy."""
        models = [parent.name for parent in parents if parent.materialized != "source"]
        inlined = any(self.models[name].changed for name in models if self.models[name].materialized == "ephemeral")
        self.models[relation.name] = Model(relation.name, relation.materialized, models, changed or inlined)
        self.relations.append(relation)
        self.read.update(parents)
        for side in SIDES:
            self.projects[side] |= files[side]

    def add_plain(self, materialized):
        dice = self.dice
        accumulates = materialized == "table" and dice.has("reads_this", 0.25)
        query = self.query(keyed=self.random.random() < 0.6, last=False, incremental=False)
        first = next(each for each in query.inputs if each.driving)
        time = first.relation.time
        if first.relation.grain != "user" and dice.has("clock_filter", 0.6 if accumulates else 0.2):
            recent, settled = f"{time} >= current_date - 2", f"{time} < current_timestamp - interval '12 hours'"
            first.conditions.append(self.random.choice([recent, recent, settled, f"{time} < current_date"]))
        if dice.risks("stamp", 0.25 if materialized == "table" else 0.05):
            self.stamp(query)
        edit = []
        if first.relation.grain != "user" and dice.has("edited_parent", 0.15):
            edit = ["amount > 15" if dice.risks("edit_drops_rows", 0.8) else "amount > 0"]
        name, timed = self.name(materialized, query.grain), self.declares_time(query.grain)
        relation = Relation(name, materialized, query.grain, list(query.columns), query.unique, timed)
        files = {}
        for side in SIDES:
            edits = edit * (side == "microbatch")
            sql = query.sql({each.alias: each.select(False, edits * (each is first), None) for each in query.inputs})
            files[side] = {}
            if accumulates:
                old_rows = f"{{{{ keep_old_rows('{relation.key}', 'fresh') }}}}"
                sql = f"with fresh as (\n{sql})\n\nselect * from fresh\n{old_rows}\n"
                files[side]["macros/keep_old_rows.sql"] = KEEP_OLD_ROWS
            files[side][f"models/{name}.sql"] = (
                config(materialized=materialized, **self.event_time(relation, side)) + sql
            )
        self.edited |= bool(edit)
        self.add(relation, [each.relation for each in query.inputs], files, bool(edit))

    def add_snapshot(self):
        users = self.random.random() < 0.7
        parent = self.choose(lambda each: each.materialized != "snapshot" and (each.grain == "user") == users)
        name = self.name("snapshot", parent.grain)
        in_yaml = parent.unique and self.dice.has("yaml_snapshot", 0.5)
        timed = dict.fromkeys(SIDES, parent.grain != "user" and not self.dice.risks("untimed", 0.4))
        relation = Relation(name, "snapshot", parent.grain, parent.columns, True, timed, raw=parent.raw and in_yaml)
        settings = {"unique_key": parent.key, "strategy": self.dice.pick("snapshot", timestamp=1, check=1)}
        if settings["strategy"] == "check":
            settings["check_cols"] = ["tier" if users else "amount"]
        else:
            settings["updated_at"] = "updated_at" if users else relation.loaded
        # A model's row could come back, and its two versions would then be valid at once.
        if parent.materialized == "source" and self.dice.has("hard_deletes", 0.4):
            settings["hard_deletes"] = "invalidate"
        settings |= self.event_time(relation, "legacy")
        if in_yaml:
            snapshot = {"name": name, "relation": parent.call, "config": settings}
            files = {f"snapshots/{name}.yml": yaml.safe_dump({"snapshots": [snapshot]}, sort_keys=False)}
        else:
            query = queries.rows(self.dice, parent, keyed=True)
            sql = query.sql({each.alias: each.select(False, [], None) for each in query.inputs})
            files = {
                f"snapshots/{name}.sql": f"{{% snapshot {name} %}}\n{config(**settings)}{sql}{{% endsnapshot %}}\n"
            }
        self.add(relation, [parent], dict.fromkeys(SIDES, files), False)

    # ---- Incremental models ----

    def legacy_filters(self, query, appends):
        """The is_incremental() condition of each driving input. One that appends reads no row twice on purpose."""
        drivers = [each for each in query.inputs if each.driving]
        stamped = query.columns.get(STAMP, "").endswith((STAMP, f"{STAMP})"))  # passed on from the parents
        kind = self.dice.pick(
            "filter",
            window=4 * (not appends and query.grain != "user"),
            clock=2 * (not appends),
            above_max=1 * (not self.dice.careful and query.grain == "event"),
            load_time=3,
            stamp=12 * stamped,
        )
        days = self.random.randint(2, 3) if self.dice.careful else self.random.randint(1, 4)
        newest = f"(select max({GRAINS[query.grain][1]}) from {{{{ this }}}})"
        filters = {}
        for each in drivers:
            relation = each.relation
            condition = {
                "window": f"{relation.time} >= {newest} - interval '{days} days'",
                "clock": f"{relation.time} >= current_date - {days}",
                "above_max": f"{relation.time} > {newest}",
                "load_time": f"{relation.loaded} > (select max(loaded_at) from {{{{ this }}}})",
                "stamp": f"{STAMP} > (select max({STAMP}) from {{{{ this }}}})",
            }[kind]
            if query.grain != relation.grain and kind in ("load_time", "stamp"):  # Totals need all of a day's rows.
                day = "cast(occurred_at as date)"
                condition = f"{day} in (select {day} from {{{{ {relation.call} }}}} where {condition})"
            filters[each.alias] = condition
        return filters

    def microbatch(self, query):
        """Its config, its SQL, and the inputs that it lets dbt filter."""
        dice = self.dice
        key, time = GRAINS[query.grain]
        lookback = dice.pick("lookback", **{"0": 0.5, "1": 4, "2": 2}) if dice.risks("short_lookback", 0.7) else "2"
        settings = {
            "incremental_strategy": "microbatch",
            "unique_key": key if self.adapter == "postgres" else None,
            "event_time": time,
            "batch_size": dice.pick("batch_size", day=9, month=1),
            "begin": (self.history.runs[0] if dice.risks("late_begin", 0.06) else self.history.start).strftime("%F"),
            "lookback": int(lookback),
        }
        selects, filtered = {}, []
        for each in query.inputs:
            if each.driving:
                opted_out = dice.risks("driver_opted_out", 0.04)
            elif each.relation.grain == "user":
                opted_out = each.relation.timed["microbatch"] and not dice.risks("filtered_join", 0.4)
            else:
                opted_out = dice.has("lookup_opted_out", 0.3)
            selects[each.alias] = each.select(opted_out, [], None)
            filtered += [each.relation] * (not opted_out)
        return settings, query.sql(selects), filtered

    def choose_state(self):
        return self.dice.pick("state", migrated=5, legacy=4 if self.edited else 2, microbatch=1)

    def add_incremental(self, last):
        dice = self.dice
        state = self.choose_state()
        strategy = dice.pick("strategy", merge=4, delete_insert=3, append=1.5 * (not dice.careful))
        keyed = strategy != "append" or (state != "legacy" and self.adapter == "postgres")
        query = self.query(keyed, last, incremental=True)
        if query.grain == "user":
            state = "legacy"
        if (dice.careful and state == "legacy" and dice.has("stamp", 0.2)) or dice.risks(
            "stamp", 0.1 if last else 0.35
        ):
            self.stamp(query)
        batched = {"legacy": state == "microbatch", "microbatch": state != "legacy"}
        timed = {side: declared or batched[side] for side, declared in self.declares_time(query.grain).items()}
        name = self.name("incremental", query.grain)
        relation = Relation(name, "incremental", query.grain, list(query.columns), query.unique, timed)
        versions, changed = {}, state == "migrated"
        if state != "microbatch":
            filters = self.legacy_filters(query, strategy == "append")
            sql = query.sql({each.alias: each.select(False, [], filters.get(each.alias)) for each in query.inputs})
            key = None if strategy == "append" else relation.key
            versions[False] = {"incremental_strategy": strategy.replace("_", "+"), "unique_key": key}, sql
            relation.unique &= strategy != "append"
        if state != "legacy":
            settings, sql, filtered = self.microbatch(query)
            versions[True] = settings, sql
            changed |= any(len(set(each.timed.values())) > 1 for each in filtered)
            # dbt-duckdb inserts whatever a batch selects, so an unfiltered input comes again with each.
            drivers = [each.relation for each in query.inputs if each.driving]
            cut = all(each in filtered and each.timed[side] for each in drivers for side in SIDES if batched[side])
            relation.unique &= self.adapter == "postgres" or cut
        files = {}
        for side in SIDES:
            settings, sql = versions[batched[side]]
            settings = settings | self.event_time(relation, side)
            files[side] = {f"models/{name}.sql": config(materialized="incremental", **settings) + sql}
        self.edited |= state == "migrated"
        self.add(relation, [each.relation for each in query.inputs], files, changed)

    # ---- The graph ----

    def write(self, count):
        """Return whether the result is worth running: something changed, and every model is part of a chain."""
        for _ in range(count - 1):
            kind = self.dice.pick("model", incremental=8, view=2.5, table=3.5, ephemeral=1.5, snapshot=2.7)
            if kind == "incremental":
                self.add_incremental(last=False)
            elif kind == "snapshot":
                self.add_snapshot()
            else:
                self.add_plain(kind)
        self.add_incremental(last=True)
        leaves = [self.models[each.name] for each in self.unread()]
        return self.edited and all(leaf.materialized == "incremental" and leaf.parents for leaf in leaves)


def generate(seed, history_class=History, author_class=Author, careful=0.3):
    dice = Hazards(seed, careful)
    adapter = "duckdb" if seed % 5 == 0 else "postgres"
    history = history_class(dice)
    count = int(dice.pick("models", **{"2": 2, "3": 3, "4": 3, "5": 2, "6": 2}))
    traits = dice.traits
    while True:
        dice.traits = list(traits)
        author = author_class(dice, adapter, history)
        if author.write(count):
            break
    read = {relation.name for relation in author.read}
    sources = {source.name: source.changes == "replaced" for source in history.sources if source.name in read}
    runs = [run.strftime("%Y-%m-%dT%H:%M:%SZ") for run in history.runs]
    return Graph(seed, adapter, author.models, author.projects, sources, history.load(), runs, dice.traits)

"""A loader writes to a source while a replay reads it."""

from support import OPEN_GATE, REPLAY, SELECT, ShopTest

# It reads the first event in its first run alone, and waits in its second.
NEW_ROWS = (
    SELECT
    + " {% if is_incremental() %} where loaded_at > '2025-03-02 06:00Z' and (select public.pass_gate()) {% endif %}"
)


class ChangingSources(ShopTest):
    def replay_across(self, change, lookback, legacy=NEW_ROWS):
        """The change comes between the first run and the second."""
        self.add_gate()
        self.write_models(lookback=lookback, legacy=legacy)
        process = self.start_hanging(REPLAY)
        self.sql(f"{change}; {OPEN_GATE}")
        done = self.finish(process)
        model = self.report()["models"][0]
        causes = [(finding["code"], finding["rows"]) for finding in model["findings"] if finding["rows"]]
        return done.returncode, causes, any("raw.events changed during the replay" in note for note in model["notes"])

    def test_an_update_is_said_and_gets_no_cause(self):
        self.assertEqual(self.replay_across("update raw.events set note = 'z' where id = 1", 2), (0, [], True))

    def test_the_copy_keeps_a_hidden_column(self):
        legacy = NEW_ROWS.replace("where loaded_at", "where tableoid = 'raw.events'::regclass and loaded_at")
        self.assertEqual(self.replay_across("update raw.events set note = 'z' where id = 1", 2, legacy), (0, [], True))

    def test_a_real_fault_is_still_found(self):
        self.assertEqual(self.replay_across("delete from raw.events where id = 1", 1), (1, [("lookback", 1)], True))

    def test_rows_that_load_after_the_last_run_are_no_change(self):
        newer = "insert into raw.events values (4, 'd', '2025-03-09 10:00Z', '2025-03-09 11:00Z')"
        self.assertEqual(self.replay_across(newer, 1), (1, [("lookback", 1)], False))

"""Hold one seed's error findings against the faults that were planted. Truth comes from the tables alone."""

from dataclasses import dataclass, field

from tests.planted.cause import kind_of
from tests.planted.generate import Plan
from tests.planted.migration import LEGACY, MICROBATCH, SIDES
from tests.planted.replay import Replay, ReplayFailed, fresh_database
from tests.planted.sentences import false_sentences

OUTCOMES = ["exact", "missed", "unexplained", "false", "failed"]  # the worst last
APPLIED_SETTINGS = {"lookback", "begin", "batch_size", "unique_key"}
SOUNDNESS_CHECKED_EVERY = 5


@dataclass
class Verdict:
    plan: Plan
    complaints: list = field(default_factory=list)  # of an outcome and its reason
    faults: dict = field(default_factory=dict)  # named, missed or no effect, by fault

    def has(self, outcome):
        return any(outcome == found for found, _ in self.complaints)

    @property
    def outcome(self):
        return max((outcome for outcome, _ in self.complaints), key=OUTCOMES.index, default="exact")


def label(finding):
    return "/".join(filter(None, [finding["code"], finding["side"], kind_of(finding)]))


class Judge:
    def __init__(self, batchproof, database, plan):
        self.batchproof, self.database, self.plan = batchproof, database, plan
        self.migration, self.causes = plan.plant()
        self.replay = Replay(batchproof, database, self.migration, diagnose=True)
        self.replays_without = {}

    def without(self, *faults):
        if faults not in self.replays_without:
            self.replays_without[faults] = Replay(self.batchproof, self.database, self.plan.plant(faults)[0])
        return self.replays_without[faults]

    def check_soundness(self):
        sound = self.without(*self.plan.faults)
        if sound.errors or any(sound.wrong_rows(side) for side in SIDES):
            raise ReplayFailed("the tables are wrong with no fault planted")

    def has_effect(self, fault):
        """Whether a row on which the versions differ is wrong, on the fault's side, as it would not be without it."""
        causes = [cause for cause in self.causes[fault] if not cause.allowance]
        codes = {cause.code for cause in causes}
        if "schema" in codes:
            return True
        steady = "row_order" not in codes
        differing = self.replay.differing_keys(steady)
        if not differing:
            return False
        for side in {cause.side for cause in causes} & {*SIDES}:
            wrong = self.replay.wrong_rows(side, LEGACY, steady).items()
            wrong_anyway = self.without(fault).wrong_rows(side, LEGACY).items()
            if not steady:
                wrong -= self.replay.wrong_rows(side, LEGACY).items()
            if any(key in differing for key, _ in wrong - wrong_anyway):
                return True
        return False

    def rows_to_mend(self, finding, side, faults):
        """Beside other errors only its samples are known to be its rows, less those that stay wrong for their sake."""
        wrong = self.replay.wrong_rows(side)
        others = [other for other in self.replay.errors if other is not finding and other["rows"]]
        if not others:
            return wrong.keys() & self.replay.differing_keys()
        samples = finding["evidence"].get("sample_rows", [])
        keys = {self.replay.key_of({name: str(value or "") for name, value in row.items()}) for row in samples}
        if any(other["side"] == side or other["side"] not in SIDES for other in others):
            keys -= self.without(*faults).wrong_rows(side).keys()
        return wrong.keys() & keys

    def false_proof(self, finding, faults):
        fix = finding.get("fix", {})
        if not fix.get("verified") or not fix["config"] or fix["config"].keys() - APPLIED_SETTINGS:
            return
        side = LEGACY if finding["side"] == LEGACY else MICROBATCH
        mended, _ = self.plan.plant()
        mended.versions[side].settings |= fix["config"]
        try:
            wrong = Replay(self.batchproof, self.database, mended).wrong_rows(side).keys()
        except ReplayFailed as failure:
            yield f"verified {fix['config']} fails with {failure}"
            return
        if left := wrong & self.rows_to_mend(finding, side, faults):
            yield f"verified {fix['config']} leaves {len(left)} of its rows wrong, such as {','.join(min(left))}"
        if broken := wrong - self.replay.wrong_rows(side).keys():
            yield f"verified {fix['config']} breaks {len(broken)} right rows, such as {','.join(min(broken))}"

    def falsehoods(self, finding):
        faults = [name for name, causes in self.causes.items() if any(cause.admits(finding) for cause in causes)]
        if faults:
            yield from self.false_proof(finding, faults)
        else:
            yield "was not planted"
        yield from false_sentences(finding, self.migration)

    def verdict(self):
        verdict = Verdict(self.plan)
        for finding in self.replay.errors:
            if finding["code"] == "unexplained":
                verdict.complaints.append(("unexplained", f"{finding['rows']} rows are unexplained"))
            elif reasons := list(self.falsehoods(finding)):
                verdict.complaints.append(("false", f"{label(finding)} {', '.join(reasons)}"))
        for fault, causes in self.causes.items():
            if any(cause.is_named_by(finding) for cause in causes for finding in self.replay.errors):
                verdict.faults[fault] = "named"
            elif self.has_effect(fault):
                verdict.faults[fault] = "missed"
                verdict.complaints.append(("missed", f"{fault} is not named"))
            else:
                verdict.faults[fault] = "no effect"
        return verdict


def judge(batchproof, plan):
    try:
        with fresh_database(f"planted_{plan.seed}") as database:
            seed_judge = Judge(batchproof, database, plan)
            if plan.seed % SOUNDNESS_CHECKED_EVERY == 0:
                seed_judge.check_soundness()
            return seed_judge.verdict()
    except ReplayFailed as failure:
        return Verdict(plan, [("failed", " ".join(str(failure).split()))])

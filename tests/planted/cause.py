"""A cause that is true of a planted fault, and how a finding is held against it."""

from dataclasses import dataclass

KINDS = {"coarse_key", "changing_key", "kept_column", "no_longer_given", "narrow_partitions"}


@dataclass(frozen=True)
class Cause:
    code: str
    side: str
    kind: str | None = None
    allowance: bool = False  # true as well, but no name for the fault

    def admits(self, finding):
        """A finding that leaves the kind out is vague, and not false."""
        return (finding["code"], finding["side"]) == (self.code, self.side) and kind_of(finding) in (None, self.kind)

    def is_named_by(self, finding):
        return self.admits(finding) and kind_of(finding) == self.kind and not self.allowance


def kind_of(finding):
    kind = finding["evidence"].get("kind")
    return kind if kind in KINDS else None


def causes(code, *sides, kind=None):
    return {Cause(code, side, kind) for side in sides}


def allowances(code, *sides, kind=None):
    return {Cause(code, side, kind, allowance=True) for side in sides}

"""A probe for the tests of both JavaScript engines."""
from collections import defaultdict

from probing import Probe


class RecordingProbe(Probe):
    """A probe that keeps every frame of its stream, by type."""

    def __init__(self, *arguments, **options):
        self.by_type = defaultdict(list)
        super().__init__(*arguments, **options)

    def apply(self, each):
        super().apply(each)
        self.by_type[each["type"]].append(each)

    def limit_of(self, cause):
        """The share of CPU time at which a cause that was met becomes a finding."""
        return [each["limit"] for each in self.by_type["rule"] if each["id"] == cause][-1]

"""What a site knows of a device before it has sent anything."""

from typing import Literal, NamedTuple

from banksman.core.tracking.fixes import FEED_ACCURACY_M, Kind

# A phone's GPS is metres off, and a browser gives no fix while its holder stands still.
# A precise sensor (a tag, a camera, an RTK receiver) reports all the time.
SensorGrade = Literal["phone", "precise"]


class DeviceProfile(NamedTuple):
    kind: Kind = "worker"
    grade: SensorGrade = "phone"
    # A track that a camera or scanner numbers as it comes. Its silence means that it has left.
    is_anonymous: bool = False

    def noise_scale(self, accuracy_m: float) -> float:
        """The share of the allowances for GPS noise that a fix of this accuracy needs."""
        if self.grade == "precise" and accuracy_m < 1:
            return max(accuracy_m, FEED_ACCURACY_M)
        return 1.0

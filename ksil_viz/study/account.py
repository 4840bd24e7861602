"""What is said of a clustering once the controls rest: what each cluster is, and how stable."""

from dataclasses import dataclass

from ksil_core import SilhouetteReport
from ksil_core.data.labels import Labeling
from ksil_core.describing.portraits import Portrait
from ksil_core.scoring.findings import Finding
from ksil_core.selection import stability


@dataclass(frozen=True, eq=False)
class Account:
    """A portrait of each cluster. No name is in it, so a new name needs no new one."""

    portraits: tuple[Portrait, ...]
    report: SilhouetteReport  # held, so that findings never wait for it to be worked out again

    @property
    def nbytes(self) -> int:
        """Roughly the memory that it holds."""
        return self.report.nbytes


@dataclass(frozen=True, eq=False)
class Steadiness:
    """What refitting showed, or why the model could not be refitted."""

    found: stability.Stability | None
    problem: str = ""

    @property
    def nbytes(self) -> int:
        """Roughly the memory that it holds."""
        return self.found.nbytes if self.found else 0

    def finding(self, labeling: Labeling) -> Finding | None:
        """Name the clusters that dissolve, if any does."""
        return stability.finding(self.found, labeling) if self.found else None

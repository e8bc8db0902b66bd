"""The units that the work changed, and what can be said of each before any test runs."""

from cadence.evidence.python.changed_units.doubts import doubts_about
from cadence.evidence.python.changed_units.finder import changed_units
from cadence.evidence.python.changed_units.unit import ChangedUnit

__all__ = ["ChangedUnit", "changed_units", "doubts_about"]

"""Which of the units that CI judged again may refuse a new phase."""

from collections.abc import Sequence
from dataclasses import replace

from cadence.gates.proof import UNTESTED
from cadence.model.proof import UnitProof
from cadence.model.recheck import Claims


def with_excuses(
    units: Sequence[UnitProof], own: Claims, branch: Sequence[Claims]
) -> tuple[UnitProof, ...]:
    """The units, of which those that have an excuse keep their verdict and no longer refuse.

    `branch` holds every phase that the branch brings. The change since one phase's base includes
    the work of the later ones, so a phase's excuse covers its own files wherever they are judged.
    """
    excused_files: set[str] = set()
    for claims in filter(_is_excused, branch):
        excused_files.update(claims.files)
    is_excused = _is_excused(own)
    return tuple(
        replace(unit, refuses=False) if is_excused or unit.path in excused_files else unit
        for unit in units
    )


def _is_excused(claims: Claims) -> bool:
    """Whether a person waived the gate, or the phase was settled before there was one."""
    if not claims.judges_units:
        return True
    for waiver in claims.waivers:
        is_confirmed = waiver.confirmed_by.is_given or claims.confirmed_later.is_given
        if waiver.gate == UNTESTED and is_confirmed:
            return True
    return False

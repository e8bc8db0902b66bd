"""A run that makes only four checks says which it left out."""

import pytest

from cadence.mcp_server import replies
from cadence.model.proof import Report
from cadence.views.proof.report import verdict_line


@pytest.mark.parametrize(
    ("full", "left_out"), [(False, ["failed_before", "sensitive"]), (True, None)]
)
def test_the_last_line_and_the_reply_to_an_agent_name_them(full, left_out):
    report = Report("01-01", "0" * 40, (), full=full)
    assert replies.report_data(report, ok=True).get("notChecked") == left_out
    assert verdict_line(report, ok=True).endswith("Not checked: failed_before, sensitive.") != full

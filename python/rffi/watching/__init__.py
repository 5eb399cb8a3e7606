# SPDX-License-Identifier: GPL-3.0-or-later
"""From verdicts to alerts and reports, and the ways out for all three."""

from .access import AccessReports
from .log_file import LogFile
from .messages import Message, Outlet, kind_of
from .watch import AlertRules, Watch

__all__ = ["AccessReports", "AlertRules", "LogFile", "Message", "Outlet", "Watch", "kind_of"]

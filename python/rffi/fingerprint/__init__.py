# SPDX-License-Identifier: GPL-3.0-or-later
"""The default method: sorts bursts into kinds of signal, and names them by physical traits."""

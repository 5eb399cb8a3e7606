# SPDX-License-Identifier: GPL-3.0-or-later
"""Who is on the air, with no labels and no model.

finder -> kinds and traits -> narrow tracks -> groups of tracks -> numbered transmitters
"""

from .listening import Findings, survey
from .naming import name_transmitters
from .transmitters import Transmitter

__all__ = ["Findings", "Transmitter", "name_transmitters", "survey"]

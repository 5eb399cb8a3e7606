# SPDX-License-Identifier: GPL-3.0-or-later
"""The Device Panel: a Qt table of who has been heard."""

import os

import pmt
from PyQt5 import QtCore, QtGui, QtWidgets

from ..model import Model
from ..watching import kind_of
from . import roster
from .classifier import HEALTH_PORT, PORT
from .message_sink import message_sink

_REFRESH_MILLISECONDS = 250
_FIGURE_ALIGNMENT = QtCore.Qt.AlignmentFlag.AlignRight | QtCore.Qt.AlignmentFlag.AlignVCenter
# Text and background. Known devices keep the theme's colours.
_COLOURS = {
    "impostor": ("#ffffff", "#6a1b9a"),
    "unknown": ("#ffffff", "#c62828"),
    "unsure": ("#808080", None),
}


class panel(message_sink):
    """Takes `verdicts` and `health`, and shows them in `widget`.

    With a `model`, it also lists the enrolled devices that have not been heard.
    """

    def __init__(self, model: str | os.PathLike | Model | None = None) -> None:
        super().__init__("panel", {PORT: self.take_verdict, HEALTH_PORT: self.take_health})
        self._roster = roster.Roster(Model.load(model).card.devices if model else ())
        self._health = ""

        self.table = QtWidgets.QTableWidget(0, len(roster.HEADINGS))
        self.table.setHorizontalHeaderLabels(roster.HEADINGS)
        self.table.setEditTriggers(QtWidgets.QAbstractItemView.NoEditTriggers)
        self.table.setSelectionMode(QtWidgets.QAbstractItemView.NoSelection)
        self.table.setMinimumSize(560, 240)
        self.table.horizontalHeader().setSectionResizeMode(0, QtWidgets.QHeaderView.Stretch)
        self.table.verticalHeader().hide()
        self.status = QtWidgets.QLabel()
        self.status.setTextFormat(QtCore.Qt.TextFormat.PlainText)
        self.widget = QtWidgets.QWidget()
        layout = QtWidgets.QVBoxLayout(self.widget)
        layout.addWidget(self.table)
        layout.addWidget(self.status)

        # Qt may be touched only from its own thread, and not once for every burst.
        timer = QtCore.QTimer(self.widget)
        timer.timeout.connect(self.refresh)
        timer.start(_REFRESH_MILLISECONDS)

    def take_verdict(self, message: pmt.pmt_base | None) -> None:
        for verdict in self.dictionaries(PORT, message):
            if kind_of(verdict) == "verdicts":
                self._roster.add(verdict)

    def take_health(self, message: pmt.pmt_base | None) -> None:
        for health in self.dictionaries(HEALTH_PORT, message):
            if kind_of(health) == "health":
                self._health = roster.describe_health(health)

    def refresh(self) -> None:
        rows = self._roster.rows()
        self.table.setRowCount(len(rows))
        for number, row in enumerate(rows):
            for column, text in enumerate(row.cells):
                self.table.setItem(number, column, _cell(text, row.status, is_figure=column > 0))
        missed = f", {self.missed:,} verdicts not shown" if self.missed else ""
        self.status.setText(self._health + missed)


def _cell(text: str, status: str, is_figure: bool) -> QtWidgets.QTableWidgetItem:
    cell = QtWidgets.QTableWidgetItem(text)
    if is_figure:
        cell.setTextAlignment(_FIGURE_ALIGNMENT)
    ink, ground = _COLOURS.get(status, (None, None))
    if ink:
        cell.setForeground(QtGui.QColor(ink))
    if ground:
        cell.setBackground(QtGui.QColor(ground))
    return cell

# SPDX-License-Identifier: GPL-3.0-or-later
"""The Qt panel, off the screen."""

import os

import numpy as np
import pmt
import pytest
from gnuradio import blocks, gr, rffi
from gnuradio.rffi.blocks.panel import panel
from PyQt5.QtWidgets import QApplication
from signals import RATE, noise, second_day


@pytest.fixture(scope="module", autouse=True)
def application():
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    return QApplication([])


def rows_of(shown):
    shown.refresh()
    table = shown.table
    return [[table.item(r, c) for c in range(table.columnCount())] for r in range(table.rowCount())]


def test_devices_are_counted_and_strangers_stand_out(model):
    samples = np.concatenate([second_day(2, 7), second_day(5, 3), second_day(1, 1)[:-3000]])
    flowgraph, identifier, shown = gr.top_block(), rffi.identifier(model, RATE), panel(model)
    flowgraph.connect(blocks.vector_source_c(samples), identifier)
    for port in "verdicts", "health":
        flowgraph.msg_connect(identifier, port, shown, port)
    flowgraph.run()
    rows = rows_of(shown)
    assert [(row[0].text(), row[2].text()) for row in rows] == [
        ("STRANGER 1", "3"),
        ("device-1", "0"),
        ("device-2", "7"),
        ("device-3", "0"),
        ("device-4", "0"),
        ("(unsure: short)", "1"),
    ]
    assert float(rows[0][3].text()) < 0 < float(rows[2][3].text())
    assert (rows[1][1].text(), rows[2][1].text()[-6:]) == ("never", " s ago")
    assert [row[0].background().color().name() == "#c62828" for row in rows] == [True] + [False] * 5


def test_a_backlog_is_dropped_and_counted_and_other_messages_are_ignored():
    shown = panel()
    verdict = {"status": "known", "device": "<b>\na", "score": 1.0, "threshold": 3.0}
    pdu = pmt.cons(pmt.to_pmt(verdict), pmt.to_pmt(noise(1).real))
    for message in [pdu] * 24_998 + [pmt.PMT_T, pmt.to_pmt({"status": 1})]:
        shown.to_basic_block()._post(pmt.intern("verdicts"), message)
    shown.stop()
    assert [cell.text() for cell in rows_of(shown)[0][::2]] == ["<b>\\na", "19,998", ""]
    assert "5,000 verdicts not shown" in shown.status.text()

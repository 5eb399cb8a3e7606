# SPDX-License-Identifier: GPL-3.0-or-later
"""The reader of wide signals, such as OFDM and PSK: window statistics against a template."""

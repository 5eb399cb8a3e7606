# SPDX-License-Identifier: GPL-3.0-or-later
"""Simulated devices: waveforms, impairments, channels, and recordings of them."""

from .scene import Scene, simulate

__all__ = ["Scene", "simulate"]

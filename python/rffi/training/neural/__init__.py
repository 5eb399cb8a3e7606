# SPDX-License-Identifier: GPL-3.0-or-later
"""The published methods, their baselines, and what trains a network. This needs PyTorch."""

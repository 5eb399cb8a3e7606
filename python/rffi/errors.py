# SPDX-License-Identifier: GPL-3.0-or-later
"""The errors that gr-rffi raises for bad input. Each message names the cause."""


class RffiError(Exception):
    pass


class RecordingError(RffiError):
    pass


class ModelError(RffiError):
    pass


class SettingError(RffiError, ValueError):
    pass


class TrainingError(RffiError):
    pass


class SourceError(RffiError):
    pass

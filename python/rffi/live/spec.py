# SPDX-License-Identifier: GPL-3.0-or-later
"""From a SPEC, such as soapy:driver=rtlsdr, to a source."""

from dataclasses import replace
from pathlib import Path

from gnuradio import blocks, gr

from ..errors import SettingError, SourceError
from ..model import Model
from ..recordings import Recording, find_recordings
from .source import Request, Setup, Source, packet_samples


def open_source(
    spec: str,
    like: Model | Recording | Setup | None = None,
    *,
    sample_rate: float | None = None,
    frequency: float | None = None,
    gain_db: float | None = None,
    antenna: str | None = None,
    ppm: float | None = None,
    raw_format: str | None = None,
) -> Source:
    """Open `uhd[:ARGS]`, `soapy[:ARGS]`, `zmq:ADDRESS` or a recording's path.

    A radio is set as the keywords say, and otherwise as it was for `like`. For the other
    sources, the keywords supply what the samples do not say. `ppm` is the error of a radio's
    oscillator, which is positive for a fast one.
    """
    request = Request(sample_rate, frequency, gain_db, antenna, ppm, raw_format, Setup.of(like))
    kind, _, arguments = spec.partition(":")
    if kind not in ("uhd", "soapy") and (gain_db, antenna, ppm) != (None, None, None):
        raise SettingError(f"{spec} is not a radio; drop --gain, --antenna and --ppm")
    try:
        if kind == "uhd":
            from .uhd_radio import UhdRadio

            return UhdRadio(arguments).source(request)
        if kind == "soapy":
            from .soapy_radio import SoapyRadio

            return SoapyRadio(arguments, request.like.receivers).source(request)
    except ImportError as error:
        raise SourceError(
            f"{spec} needs GNU Radio's gr-{kind}"
            f"{' and python3-soapysdr' if kind == 'soapy' else ''}: {error}"
        ) from None
    if kind == "zmq":
        from .zeromq_source import zeromq_source

        return Source(spec, [zeromq_source(arguments, request.rate())], request.rate(), frequency)
    return _paced_recordings(spec, request)


def _paced_recordings(path: str, request: Request) -> Source:
    if not Path(path).expanduser().exists():
        raise SourceError(
            f"{path}: no such file; a source is uhd[:ARGS], soapy[:ARGS], zmq:ADDRESS or a path"
        )
    recordings = find_recordings(
        path,
        sample_rate=request.sample_rate,
        frequency=request.frequency,
        raw_format=request.raw_format,
    )
    recordings = [
        replace(each, sample_rate=each.sample_rate or request.rate()) for each in recordings
    ]
    rate = recordings[0].stated_rate()
    throttle = blocks.throttle(gr.sizeof_gr_complex, rate, ignore_tags=False)
    throttle.set_max_noutput_items(packet_samples(rate))
    return Source.replaying(path, recordings, throttle)

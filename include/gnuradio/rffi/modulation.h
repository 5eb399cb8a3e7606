// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/gr_complex.h>
#include <gnuradio/rffi/api.h>

#include <cstddef>
#include <cstdint>
#include <limits>

namespace gr::rffi {

inline constexpr double unread = std::numeric_limits<double>::quiet_NaN();
//! With more of the samples clipped, a burst shows nothing of its own envelope.
inline constexpr double most_clipping = 0.002;

//! A value and its standard error.
struct estimate {
    double value = unread;
    double error = unread;
};

enum class modulation_family : int32_t {
    other, //!< none of those below: OFDM, PSK, noise or a collision
    ook,   //!< a carrier that is keyed on and off
    fsk,   //!< two tones in turn
    chirp  //!< linear sweeps
};

/*!
 * \brief What a whole burst shows of its transmitter, with no knowledge of its protocol.
 *
 * Times are in samples, frequencies in cycles per sample, and amplitudes are shares of
 * the signal's. What the family lacks, or the burst does not show, is `unread`.
 */
struct modulation {
    modulation_family family = modulation_family::other;
    int32_t packets = 1;          //!< FSK packets with pauses between them; otherwise 1
    bool is_bare_carrier = false; //!< of no family, for want of pulses that can be timed
    double clipping = 0;          //!< the share of I and Q values that lie on a rail
    double kurtosis = unread;     //!< mean |x|^4 / (mean |x|^2)^2, apart from slow fading
    double chirp_rate = unread;   //!< cycles per sample^2; positive for rising sweeps

    estimate carrier;     //!< midway between FSK's tones; only rough for chirp and other
    estimate symbol_rate; //!< 1 / OOK's shortest pulse period, or 1 / FSK's shortest tone
    estimate deviation;   //!< half the distance between FSK's tones
    estimate turn_on;     //!< the frequency of the burst's start, less the carrier

    estimate pulse_width; //!< of OOK's shortest pulses, at half their amplitude
    estimate edge_time;   //!< of a linear ramp with the area of their edges
    estimate pulse_chirp; //!< the frequency of a pulse's second half, less its first's
    estimate leakage_i;   //!< the carrier between pulses, in phase with them
    estimate leakage_q;   //!< and in quadrature

    estimate leakage;   //!< the line at FSK's carrier
    estimate image;     //!< the mirror image that IQ imbalance gives FSK's tones
    estimate image_cos; //!< of the image's phase, less twice that of the leakage
    estimate image_sin;
};

//! What a burst has been through, which its samples no longer show.
struct reception {
    double clipping = 0; //!< as in `modulation`, before a filter hid it
    double passband = 1; //!< that filter's, in cycles per sample
};

RFFI_API modulation measure_modulation(const gr_complex* samples,
                                       size_t count,
                                       reception heard);

} // namespace gr::rffi

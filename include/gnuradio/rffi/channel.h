// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/rffi/api.h>

namespace gr::rffi {

// A device's carrier offset is a large part of its fingerprint, so a receiver that is
// tuned elsewhere makes one device look like another. Both are shares of the sample rate.
inline constexpr double frequency_tolerance = 2e-5;
inline constexpr double rate_tolerance = 1e-5;

//! A stream may be this many times as fast as the channel that is taken out of it.
inline constexpr double largest_decimation = 1000;

//! What it takes to get a channel out of a stream.
struct conversion {
    enum class obstacle { none, rate, frequency };

    obstacle mismatch = obstacle::none; //!< with one, the stream is left as it is
    double shift = 0;      //!< from the stream's centre to the channel's, in Hz
    double decimation = 1; //!< the stream's samples for each of the channel's
};

//! The tuning that a model was trained at, and where its devices' signals lie.
struct channel {
    double sample_rate;
    double frequency; //!< in Hz, or NaN if it is not known
    double band_low;  //!< in Hz from the centre
    double band_high;

    //! A \p stream_frequency of NaN is taken to be the channel's.
    RFFI_API conversion from(double stream_rate, double stream_frequency) const;

    //! Whether no part of the band lies in the stream.
    bool is_missed_by(double stream_rate, double stream_frequency) const
    {
        const double shift = frequency - stream_frequency;
        return shift + band_high < -stream_rate / 2 || shift + band_low > stream_rate / 2;
    }
};

} // namespace gr::rffi

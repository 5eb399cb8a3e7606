// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <cstdint>

namespace gr::rffi {

/*!
 * \brief The facts of the burst that a window belongs to.
 *
 * One record travels beside each window. A floating-point field that is not known is NaN.
 */
struct window_record {
    uint64_t sample_start; //!< in the file if there is one, else in the stream
    uint64_t sample_count;
    uint64_t time_seconds; //!< rx_time at the burst's first sample: whole seconds
    double time_fraction;  //!< and the rest
    double frequency;      //!< rx_freq, in Hz
    double sample_rate;    //!< rx_rate, or the rate that the windower was given
    float power_db;        //!< 0 is unit amplitude; -inf is silence, NaN damaged samples
    float snr_db;          //!< the burst's power over the floor's
    int32_t recording;     //!< the file's index, or -1
    uint32_t windows_left; //!< 0 on the burst's last window
    double window_rate;    //!< the windows' own sample rate, after any resampling
    double window_frequency; //!< and their centre, after any shift
    uint32_t window_samples; //!< the burst's length at window_rate
    uint16_t retuning;       //!< 1 if the radio may not have reached `frequency` yet
    uint16_t hop;            //!< samples from one window's start to the next
};

} // namespace gr::rffi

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
    float window_rate;     //!< the windows' own sample rate, after any resampling
    float window_shift;    //!< from `frequency` to the windows' centre, in Hz
    float burst_shift;     //!< and to the middle of the burst's band
    float bandwidth;       //!< that holds 98% of its power
    float passband;   //!< the share of the windows' width that a filter has left open
    uint8_t retuning; //!< 1 if the radio may not have reached `frequency` yet
    uint8_t clipping; //!< before a filter hid it: I and Q values on a rail, in 500
    uint16_t hop;     //!< samples from one window's start to the next
};

//! Flowgraphs state this size for the records' stream.
static_assert(sizeof(window_record) == 88);
inline constexpr float clipping_unit = 1.0f / 500;

} // namespace gr::rffi

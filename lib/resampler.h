// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/gr_complex.h>

#include <cstdint>
#include <vector>

namespace gr::rffi {

/*!
 * Lowers the sample rate by any ratio, with a polyphase filter.
 *
 * Unlike GNU Radio's resamplers it has no delay and gathers no rounding error: output n
 * lies at input n * decimation, which keeps a burst's place and time exact.
 */
class resampler
{
public:
    explicit resampler(double decimation);

    double decimation() const { return d_decimation; }

    //! Append the new samples to \p out. After the \p last, it starts afresh.
    void push(const gr_complex* samples,
              size_t count,
              bool last,
              std::vector<gr_complex>& out);

private:
    void restart();

    const double d_decimation;
    const size_t d_phases, d_taps;
    std::vector<float> d_filters; //!< d_taps for each phase, each twice: for I and Q
    std::vector<gr_complex> d_input;
    uint64_t d_taken, d_dropped, d_given;
};

} // namespace gr::rffi

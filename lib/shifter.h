// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/gr_complex.h>

#include <vector>

namespace gr::rffi {

/*!
 * Moves a frequency to the centre. The receiver's DC goes first, or it would become a
 * steady tone within the band.
 */
class shifter
{
public:
    //! \p frequency is in cycles per sample.
    explicit shifter(double frequency) : d_frequency(frequency) {}

    //! Append the shifted samples to \p out. Unless they are the \p last, a few stay
    //! behind.
    void push(const gr_complex* samples,
              size_t count,
              bool last,
              std::vector<gr_complex>& out);

private:
    gr_complex follow_dc(const gr_complex* block, size_t count);

    const double d_frequency;
    double d_phase = 0; //!< in cycles
    std::vector<gr_complex> d_waiting;
    std::complex<double> d_weighted_dc = 0;
    double d_weight = 0;
};

} // namespace gr::rffi

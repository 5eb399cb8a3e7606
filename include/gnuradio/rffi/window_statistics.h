// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/fft/fft.h>
#include <gnuradio/rffi/api.h>

#include <vector>

namespace gr::rffi {

/*!
 * \brief A burst's mean statistics over its windows, each taken at unit power.
 *
 * Gain and phase change none of them. They describe any signal, and serve those that are
 * of no modulation_family.
 */
class RFFI_API window_statistics
{
public:
    //! The means of |x|^4, |x|^6, |x| and |x[n] x[n - 1]|^2.
    static constexpr int envelope_moments = 4;
    //! Samples over which a repeat is looked for.
    static constexpr int stretch = 16;

    //! \throws std::invalid_argument if \p window_length is out of range
    explicit window_statistics(int window_length);

    int window_length() const { return d_length; }
    int plain_lags() const { return std::min(d_length - 1, 127); }

    /*!
     * \p correlations gets the autocorrelation from lag 1 to plain_lags(), and then a
     * sharp one for each of \p lags. With an \p exponent of 1, that is from only the
     * stretches which repeat nearly perfectly, as a cyclic prefix does. Otherwise it is
     * that of the signal raised to the exponent, which removes keyed phases.
     */
    void measure(const gr_complex* windows,
                 size_t count,
                 int exponent,
                 const std::vector<int>& lags,
                 gr_complex* correlations,
                 float* moments);

private:
    const int d_length;
    fft::fft_complex_fwd d_fft; //!< of twice the length, so that no lag wraps
};

} // namespace gr::rffi

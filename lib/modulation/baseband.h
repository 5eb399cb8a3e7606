// SPDX-License-Identifier: GPL-3.0-or-later
// Operations on a burst's samples that the families share.
#pragma once

#include <gnuradio/gr_complex.h>

#include <cmath>
#include <vector>

namespace gr::rffi {

using samples = std::vector<gr_complex>;

//! Samples that something else owns.
struct burst_view {
    const gr_complex* data;
    size_t size;

    gr_complex operator[](size_t n) const { return data[n]; }
    burst_view part(size_t begin, size_t end) const
    {
        return { data + begin, end - begin };
    }
};

inline burst_view view_of(const samples& x) { return { x.data(), x.size() }; }

//! The phase, in cycles.
inline double cycles(gr_complex z) { return std::arg(z) / (2 * M_PI); }

inline gr_complex phasor(double cycles)
{
    return std::polar(1.0f, float(2 * M_PI * (cycles - std::rint(cycles))));
}

//! The sum of a[n] conj(b[n]).
gr_complex correlate(const gr_complex* a, const gr_complex* b, size_t count);

//! The sum of x[n + lag] conj(x[n]). At lag 0, that is the energy.
gr_complex lag_product(burst_view x, size_t lag);

//! x[n] exp(-2 pi j frequency n).
samples shifted_down(burst_view x, double frequency);

//! Each run of \p length samples' mean. Output n is centred on n + (length - 1) / 2.
samples moving_mean(burst_view x, size_t length);

std::vector<float> magnitudes(burst_view x);

struct tally {
    float sum, count;
};

//! Of the values in that range, which a NaN never is.
tally within(const std::vector<float>& values, float above, float up_to);

//! Each sample's phase, in cycles.
std::vector<float> phases(burst_view x);

} // namespace gr::rffi

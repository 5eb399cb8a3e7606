// SPDX-License-Identifier: GPL-3.0-or-later
// A chirp exp(j pi rate n^2) has the second difference
//     x[n + 2 lag] conj(x[n + lag])^2 x[n] = exp(2 pi j rate lag^2),
// whatever its carrier and symbols. That of a keyed signal is real on average.

#include "families.h"

#include <algorithm>

namespace gr::rffi {
namespace {

constexpr size_t places_to_detect = 128, places_to_refine = 2048;
constexpr float least_quadrature = 0.3f, least_coherence = 0.45f;

//! Over about \p places of them, and with a size of up to 1.
gr_complex second_difference(burst_view x, size_t lag, size_t places)
{
    const size_t room = x.size - 2 * lag;
    // Steps of the golden ratio cannot fall in step with the signal's period.
    const size_t step = room <= places ? 1 : size_t(0.618034 * room) | 1;
    gr_complex sum = 0;
    float size = 0;
    for (size_t taken = 0, n = 0; taken < std::min(places, room); taken++) {
        const gr_complex middle = std::conj(x[n + lag]);
        const gr_complex term = x[n + 2 * lag] * middle * middle * x[n];
        sum += term, size += std::sqrt(std::norm(term));
        n += n + step < room ? step : step - room;
    }
    return sum / (size + 1e-30f);
}

size_t next_lag(size_t lag) { return lag + std::max<size_t>(lag / 3, 1); }

} // namespace

bool read_chirps(burst_view x, modulation& found)
{
    size_t lag = 1;
    for (;; lag = next_lag(lag)) {
        if (16 * lag > x.size)
            return false;
        const gr_complex rough = second_difference(x, lag, places_to_detect);
        if (std::abs(rough.imag()) > least_quadrature)
            break;
        // A chirp's stays positive until it has turned a quarter.
        if (rough.real() < least_quadrature / 2)
            return false;
    }

    double rate = cycles(second_difference(x, lag, places_to_refine)) / (lag * lag);
    int confirmed = 0;
    for (lag += (lag + 1) / 2; 8 * lag < x.size; lag += lag / 2, confirmed++) {
        const gr_complex residual =
            second_difference(x, lag, places_to_refine) * phasor(-rate * lag * lag);
        if (residual.real() < least_coherence / (confirmed ? 1 : 2))
            break;
        rate += cycles(residual) / (lag * lag);
    }
    if (confirmed)
        found.chirp_rate = rate;
    return confirmed;
}

} // namespace gr::rffi

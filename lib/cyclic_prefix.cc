// SPDX-License-Identifier: GPL-3.0-or-later
#include "lanes.h"
#include "require_range.h"

#include <gnuradio/rffi/cyclic_prefix.h>

#include <algorithm>
#include <array>

namespace gr::rffi {

namespace {

constexpr int longest_period = 256;

//! Sums for each place in the symbol. I and Q stay in alternate lanes, which is faster.
struct folded {
    std::array<float, 2 * longest_period> straight{}, crossed{}, energy{};
};

ALSO_FOR_AVX2 void fold(const float* x, const float* later, int count, folded& sums)
{
#pragma omp simd
    for (int n = 0; n < 2 * count; n += 2) {
        sums.straight[n] += later[n] * x[n];
        sums.straight[n + 1] += later[n + 1] * x[n + 1];
        sums.crossed[n] += later[n + 1] * x[n];
        sums.crossed[n + 1] += later[n] * x[n + 1];
        sums.energy[n] += x[n] * x[n];
        sums.energy[n + 1] += x[n + 1] * x[n + 1];
    }
}

} // namespace

gr_complex prefix_correlation(const gr_complex* x, size_t count, int lag, int period)
{
    require_range("period", period, 2, longest_period);
    require_range("lag", lag, 1, period - 1);
    folded sums;
    for (size_t first = 0; first + lag < count; first += period)
        fold(reinterpret_cast<const float*>(x + first),
             reinterpret_cast<const float*>(x + first + lag),
             std::min<size_t>(period, count - lag - first),
             sums);

    const auto energy_at = [&](int place) {
        return sums.energy[2 * place] + sums.energy[2 * place + 1];
    };
    gr_complex correlation = 0;
    float total = 1e-30f;
    for (int place = 0; place < period; place++) {
        const int n = 2 * place;
        const float energy = (energy_at(place) + energy_at((place + lag) % period)) / 2;
        const gr_complex coefficient = gr_complex(sums.straight[n] + sums.straight[n + 1],
                                                  sums.crossed[n] - sums.crossed[n + 1]) /
                                       (energy + 1e-30f);
        // The phase of a coefficient r has a variance in proportion to (1 - r^2) / r^2.
        const float square = std::min(std::norm(coefficient), 1.0f);
        const float weight = square * square / (1.05f - square);
        correlation += weight * coefficient;
        total += weight;
    }
    return correlation / total;
}

} // namespace gr::rffi

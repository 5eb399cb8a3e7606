// SPDX-License-Identifier: GPL-3.0-or-later
#include "resampler.h"
#include "lanes.h"

#include <gnuradio/fft/window.h>

#include <algorithm>
#include <cmath>

namespace gr::rffi {
namespace {

// Flat to 0.44 of the new rate, and 60 dB down for all that would fold onto that.
constexpr double filter_span = 32; // output samples
constexpr double kaiser_beta = 5.7;
constexpr double steps_per_output = 1024;
constexpr size_t lanes = 16; // floats

// VOLK 2.5's dot product crashes on samples that are not aligned.
ALSO_FOR_AVX2 gr_complex weighted_sum(const gr_complex* samples,
                                      const float* doubled_taps,
                                      size_t count)
{
    const auto* x = reinterpret_cast<const float*>(samples);
    float sums[lanes] = {};
    for (size_t first = 0; first < 2 * count; first += lanes) {
#pragma omp simd
        for (size_t lane = 0; lane < lanes; lane++)
            sums[lane] += x[first + lane] * doubled_taps[first + lane];
    }
    gr_complex sum = 0;
    for (size_t lane = 0; lane < lanes; lane += 2)
        sum += gr_complex(sums[lane], sums[lane + 1]);
    return sum;
}

} // namespace

resampler::resampler(double decimation)
    : d_decimation(decimation), d_phases(std::ceil(steps_per_output / decimation)),
      d_taps(lanes / 2 * std::ceil(filter_span * decimation / (lanes / 2)))
{
    const auto taper = gr::fft::window::kaiser(d_taps * d_phases + 1, kaiser_beta);
    for (size_t phase = 0; phase < d_phases; phase++) {
        for (size_t tap = 1; tap <= d_taps; tap++) {
            const size_t step = tap * d_phases - phase;
            const double x = M_PI * (double(step) / d_phases - d_taps / 2) / decimation;
            const float weight = (x ? std::sin(x) / x : 1) * taper[step] / decimation;
            d_filters.insert(d_filters.end(), 2, weight);
        }
    }
    restart();
}

void resampler::restart()
{
    d_input.assign(d_taps / 2 - 1, 0);
    d_taken = d_dropped = d_given = 0;
}

void resampler::push(const gr_complex* samples,
                     size_t count,
                     bool last,
                     std::vector<gr_complex>& out)
{
    d_input.insert(d_input.end(), samples, samples + count);
    d_taken += count;
    if (last)
        d_input.resize(d_input.size() + d_taps);

    size_t first = 0;
    for (;; d_given++) {
        const uint64_t step = std::llround(d_given * d_decimation * d_phases);
        first = step / d_phases - d_dropped;
        if (first + d_taps > d_input.size() || (d_given + 1) * d_decimation > d_taken)
            break;
        out.push_back(weighted_sum(d_input.data() + first,
                                   d_filters.data() + step % d_phases * 2 * d_taps,
                                   d_taps));
    }
    if (last)
        return restart();
    d_input.erase(d_input.begin(), d_input.begin() + first);
    d_dropped += first;
}

} // namespace gr::rffi

// SPDX-License-Identifier: GPL-3.0-or-later
#include "baseband.h"
#include "../lanes.h"

#include <algorithm>
#include <array>

namespace gr::rffi {

// VOLK's kernels can leave the thread flushing subnormals, and its arctangent is scalar.

ALSO_FOR_AVX2 gr_complex correlate(const gr_complex* a, const gr_complex* b, size_t count)
{
    gr_complex sum = 0;
    size_t n = 0;
    if (count >= 8) {
        wide_lanes straight = {}, crossed = {};
        for (; n + 4 <= count; n += 4) {
            const wide_lanes p = lanes_at(a + n), q = lanes_at(b + n);
            straight += p * q;
            crossed += p * wide_lanes{ q[1], q[0], q[3], q[2], q[5], q[4], q[7], q[6] };
        }
        crossed *= wide_lanes{ -1, 1, -1, 1, -1, 1, -1, 1 };
        sum = { lane_sum(straight), lane_sum(crossed) };
    }
    for (; n < count; n++)
        sum += a[n] * std::conj(b[n]);
    return sum;
}

gr_complex lag_product(burst_view x, size_t lag)
{
    return lag < x.size ? correlate(x.data + lag, x.data, x.size - lag) : 0;
}

ALSO_FOR_AVX2 samples shifted_down(burst_view x, double frequency)
{
    // Phases advance in double precision, so that rounding adds no offset.
    std::array<gr_complex, 64> turns;
    const std::complex<double> step = std::polar(1.0, -2 * M_PI * frequency);
    std::complex<double> block_step = 1, phase = 1;
    for (gr_complex& each : turns)
        each = gr_complex(block_step), block_step *= step;
    samples y(x.size);
    for (size_t first = 0; first < x.size; first += turns.size()) {
        const gr_complex start(phase);
        phase *= block_step;
        const size_t count = std::min(turns.size(), x.size - first);
        for (size_t n = 0; n < count; n++)
            y[first + n] = x[first + n] * (start * turns[n]);
    }
    return y;
}

ALSO_FOR_AVX2 samples moving_mean(burst_view x, size_t length)
{
    if (x.size < length)
        return {};
    // Sums of 1, 2, 4, ... samples make up the length, and unlike a running sum
    // vectorise.
    samples means(x.size - length + 1), sums(x.data, x.data + x.size);
    const float scale = 1.0f / length;
    for (size_t run = 1, taken = 0; run <= length; run *= 2) {
        if (length & run) {
            for (size_t n = 0; n < means.size(); n++)
                means[n] += sums[n + taken] * scale;
            taken += run;
        }
        if (2 * run <= length)
            for (size_t n = 0; n + run < x.size; n++)
                sums[n] += sums[n + run];
    }
    return means;
}

ALSO_FOR_AVX2 std::vector<float> magnitudes(burst_view x)
{
    std::vector<float> result(x.size);
    for (size_t n = 0; n < x.size; n++)
        result[n] = std::sqrt(x[n].real() * x[n].real() + x[n].imag() * x[n].imag());
    return result;
}

ALSO_FOR_AVX2 tally within(const std::vector<float>& values, float above, float up_to)
{
    wide_lanes sums = {}, counts = {};
    size_t n = 0;
    for (; n + lane_count <= values.size(); n += lane_count) {
        const wide_lanes some = lanes_at(&values[n]);
        const auto is_within = (some > above) & (some <= up_to);
        sums += is_within ? some : 0, counts += is_within ? 1.0f : wide_lanes{};
    }
    tally found{ lane_sum(sums), lane_sum(counts) };
    for (; n < values.size(); n++)
        if (values[n] > above && values[n] <= up_to)
            found.sum += values[n], found.count++;
    return found;
}

ALSO_FOR_AVX2 std::vector<float> phases(burst_view x)
{
    std::vector<float> result(x.size);
#pragma omp simd
    for (size_t n = 0; n < result.size(); n++) {
        // In the first quadrant, the phase is 1/8 + atan(t) / 2 pi. The polynomial is
        // good to 1e-4 cycles, which suffices to tell tones apart.
        const float i = x[n].real(), q = x[n].imag();
        const float t =
            (std::abs(q) - std::abs(i)) / (std::abs(q) + std::abs(i) + 1e-37f);
        const float to_vertical =
            0.125f - t * (0.158416f + t * t * (-0.045946f + t * t * 0.012627f));
        result[n] = std::copysign(0.25f - std::copysign(to_vertical, i), q);
    }
    return result;
}

} // namespace gr::rffi

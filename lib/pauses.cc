// SPDX-License-Identifier: GPL-3.0-or-later
#include "pauses.h"
#include "lanes.h"
#include "levels.h"
#include "modulation/baseband.h"

namespace gr::rffi {
namespace {

constexpr size_t block = 8, shortest_frame = 256; // samples
constexpr float pause_depth = 100;                // a power ratio
constexpr float most_correlation = 0.75f;         // of neighbouring samples
constexpr float least_kurtosis = 1.4f; // 1 for a constant envelope, and 2 for OFDM

bool is_wide(const gr_complex* frame, gr_complex dc)
{
    samples x(frame, frame + shortest_frame);
    for (gr_complex& each : x)
        each -= dc;
    const double energy = lag_product(view_of(x), 0).real();
    return mean_squared_power(frame, shortest_frame, dc) * shortest_frame *
                   shortest_frame >
               least_kurtosis * energy * energy &&
           std::abs(lag_product(view_of(x), 1)) < most_correlation * energy;
}

} // namespace

ALSO_FOR_AVX2 std::optional<pause>
find_pause(const gr_complex* samples, size_t count, gr_complex dc)
{
    const float i = dc.real(), q = dc.imag();
    const wide_lanes centre{ i, q, i, q, i, q, i, q };
    float level = 0;
    size_t loud_from = 0;
    for (size_t n = 0; n + block + shortest_frame <= count; n += block) {
        const wide_lanes a = lanes_at(samples + n) - centre,
                         b = lanes_at(samples + n + block / 2) - centre;
        const float power = lane_sum(a * a + b * b) / block;
        if (!(power * pause_depth < level)) {
            level += (power - level) / 16;
            continue;
        }
        // By chance, one block may be that quiet, but not two, and none ten times
        // quieter.
        const bool is_pause =
            10 * power * pause_depth < level ||
            measure(samples + n + block, block, dc).power * pause_depth < level;
        if (is_pause && n >= loud_from + shortest_frame &&
            is_wide(samples + n - shortest_frame, dc)) {
            const float divide = level / pause_depth;
            size_t end = n;
            while (end + block <= count &&
                   measure(samples + end, block, dc).power < divide)
                end += block;
            const size_t inside = std::min(end + 2 * block, count);
            return pause{
                n - 2 * block +
                    likeliest_edge(samples + n - 2 * block, 3 * block, dc, divide),
                inside + likeliest_edge(
                             samples + inside, int64_t(end - block - inside), dc, divide)
            };
        }
        loud_from = is_pause ? n + block : loud_from;
    }
    return {};
}

} // namespace gr::rffi

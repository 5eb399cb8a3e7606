// SPDX-License-Identifier: GPL-3.0-or-later
// A steady tone is X[t, k] = A[k] exp(j w t) in each frame t and each bin k near it.

#include "steady_tones.h"
#include "../modulation/baseband.h"

namespace gr::rffi {
namespace {

constexpr float faintest_tone = 1000; // the power ratio of a burst to it
constexpr int tone_reach = 8;         // bins, beyond which the taper has hidden it
constexpr int64_t mean_reach = 64;    // frames on each side, over which A is estimated

samples bin_in_time(const patch& around, int bin)
{
    samples values;
    for (int64_t frame = around.first_frame; frame < around.frames().end; frame++)
        values.push_back(around.at(frame, bin));
    return values;
}

//! w / 2 pi. It is first taken from the frames outside \p busy, which the burst leaves.
double turn_of(const samples& tone, frame_range busy)
{
    const burst_view x = view_of(tone);
    const gr_complex quiet =
        lag_product(x.part(0, busy.first), 1) + lag_product(x.part(busy.end, x.size), 1);
    const double rough = cycles(quiet != 0.0f ? quiet : lag_product(x, 1));
    const samples means = moving_mean(view_of(shifted_down(x, rough)), slice_frames);
    return rough + cycles(lag_product(view_of(means), slice_frames)) / slice_frames;
}

//! What is left of a bin, without the running mean of all that turns at this rate.
samples without_tone(const samples& bin, double turn)
{
    samples still = shifted_down(view_of(bin), turn);
    std::vector<std::complex<double>> sums(1);
    for (const gr_complex each : still)
        sums.push_back(sums.back() + std::complex<double>(each));
    const int64_t count = still.size();
    for (int64_t n = 0; n < count; n++) {
        const int64_t first = std::max<int64_t>(n - mean_reach, 0),
                      end = std::min(n + mean_reach + 1, count);
        still[n] -= gr_complex((sums[end] - sums[first]) / double(end - first));
    }
    return shifted_down(view_of(still), -turn);
}

} // namespace

void cancel_steady_tones(trace& heard)
{
    patch& around = heard.around;
    const std::vector<float> floor = around.floor;
    const float least =
        std::max(tone_ratio * around.usual_floor, heard.shape.level / faintest_tone);
    const frame_range seen = heard.shape.heard.within(around.frames());
    const frame_range busy{ seen.first - around.first_frame,
                            seen.end - around.first_frame };
    const int width = floor.size();
    for (int top = 0; top < width; top++) {
        const bool is_top = floor[top] > least &&
                            floor[top] > floor[std::max(top - 1, 0)] * (top > 0) &&
                            floor[top] >= floor[std::min(top + 1, width - 1)];
        // So near a keyed carrier, the two cannot be told apart.
        if (!is_top || (heard.is_narrow() &&
                        std::abs(around.bins.low + top - heard.shape.band.centre()) < 2))
            continue;
        const double turn = turn_of(bin_in_time(around, around.bins.low + top), busy);
        const bin_range near =
            bin_range{ top, top + 1 }.widened(tone_reach).within({ 0, width });
        for (int n = near.low; n < near.high; n++) {
            if (floor[n] < tone_ratio * around.usual_floor)
                continue;
            const samples rest =
                without_tone(bin_in_time(around, around.bins.low + n), turn);
            for (size_t frame = 0; frame < rest.size(); frame++)
                around.cells[frame * width + n] = rest[frame];
            // The burst may have begun in the slice before it was heard.
            const burst_view after = view_of(rest).part(
                std::min<size_t>(busy.end + 4, rest.size()), rest.size());
            const burst_view quiet =
                after.size ? after : view_of(rest).part(0, busy.first / 2);
            if (quiet.size)
                around.floor[n] =
                    std::clamp(lag_product(quiet, 0).real() / quiet.size,
                               around.usual_floor,
                               std::max(around.floor[n], around.usual_floor));
        }
    }
}

} // namespace gr::rffi

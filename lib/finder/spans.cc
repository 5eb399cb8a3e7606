// SPDX-License-Identifier: GPL-3.0-or-later
#include "spans.h"

#include <cmath>
#include <numeric>

namespace gr::rffi {
namespace {

constexpr float on_depth = 16;     // a burst is on, within this power ratio of its level
constexpr int64_t closing_gap = 3; // frames that fit between bursts 128 samples apart
constexpr float fading = 0.93f;    // the least power ratio of a frame to the one before
constexpr int flank_bins = 4, flank_distance = 2;

//! The band's power in each frame, without the floor or what is as strong beside the
//! band.
std::vector<float> own_power(const patch& around, bin_range band)
{
    const bin_range inner = band.widened(flank_distance),
                    outer = inner.widened(flank_bins);
    std::vector<std::pair<bin_range, float>> flanks;
    for (const bin_range flank :
         { bin_range{ outer.low, inner.low }, bin_range{ inner.high, outer.high } })
        if (flank.within(around.bins).width() == flank_bins)
            flanks.emplace_back(flank, around.floor_in(flank));

    const float floor = around.floor_in(band);
    std::vector<float> powers;
    for (int64_t frame = around.first_frame; frame < around.frames().end; frame++) {
        // A neighbour's key clicks and a pulse of noise are on both sides, and its band
        // is on one.
        float beside = flanks.empty() ? 0 : INFINITY;
        for (const auto& [flank, its_floor] : flanks)
            beside = std::min(beside, around.power_in(frame, flank) - its_floor);
        powers.push_back(around.power_in(frame, band) - floor -
                         2 * std::max(beside, 0.0f) *
                             std::min(band.width(), 2 * flank_bins) / flank_bins);
    }
    return powers;
}

//! The power over \p floor that noise in so many bins has in one frame of 10^5 or so.
float noise_reach(float floor, int bins)
{
    const float independent = std::max(bins / 1.9f, 1.0f);
    return floor * (4.3f / std::sqrt(independent) + 6 / independent);
}

} // namespace

std::vector<span> find_spans(const trace& heard, int64_t keyed_gap)
{
    const patch& around = heard.around;
    const bin_range band = heard.shape.band.within(around.bins);
    if (band.width() <= 0)
        return {};
    const std::vector<float> power = own_power(around, band);
    const int64_t count = power.size();
    const float reach = noise_reach(around.floor_in(band), band.width());

    // The strongest burst takes its frames first, so that each has its own threshold.
    const frame_range seeds = heard.shape.heard.within(around.frames());
    std::vector<int64_t> order;
    for (int64_t n = seeds.first - around.first_frame; n < seeds.end - around.first_frame;
         n++)
        if (power[n] > reach / 2)
            order.push_back(n);
    std::stable_sort(order.begin(), order.end(), [&](int64_t a, int64_t b) {
        return power[a] > power[b];
    });

    std::vector<bool> is_taken(count);
    std::vector<span> spans;
    for (const int64_t seed : order) {
        if (is_taken[seed])
            continue;
        const auto threshold = [reach](float level) {
            return std::max(level / on_depth, std::min(level / 4, reach));
        };
        bool touches = false;
        // A burst may fade slowly. It ends where its power falls at once.
        const auto edge = [&](int step, int64_t gap, float& level) {
            int64_t last = seed;
            level = power[seed];
            for (int64_t n = last + step;
                 0 <= n && n < count && std::abs(n - last) <= gap;
                 n += step) {
                if (is_taken[n]) {
                    touches = true;
                    break;
                }
                if (power[n] > threshold(level))
                    last = n,
                    level = std::max(
                        { power[n], fading * level, std::min(level, 4 * reach) });
            }
            return last;
        };
        float first_level, last_level;
        const auto grown = [&](int64_t gap) {
            return frame_range{ edge(-1, gap, first_level),
                                edge(+1, gap, last_level) + 1 };
        };
        const auto placed = [&](frame_range frames) {
            return frame_range{ frames.first + around.first_frame,
                                frames.end + around.first_frame };
        };
        const frame_range run = grown(closing_gap);
        // Only a plain carrier earns the long wait: modulated bursts from two devices can
        // follow each other closely, and must not be joined.
        const bool is_keyed =
            concentration(around.excess(placed(run), band)) >= carrier_concentration;
        const frame_range frames = is_keyed ? grown(keyed_gap) : run;
        std::fill(is_taken.begin() + frames.first, is_taken.begin() + frames.end, true);

        float energy = 0, on = 0;
        for (int64_t n = frames.first; n < frames.end; n++)
            if (power[n] > threshold(power[seed]))
                energy += power[n], on++;
        // A pulse of noise can begin in a burst's last slice, and is not heard in the
        // next.
        const bool was_heard =
            is_keyed ||
            2 * placed(frames).within(seeds.widened(slice_frames / 2)).length() >
                frames.length();
        // What touches a stronger burst is its tail, or cannot be read.
        if (!touches && was_heard && energy > 4 * reach)
            spans.push_back({ placed(frames),
                              energy / on,
                              first_level,
                              last_level,
                              frames.length() == run.length() });
    }
    std::sort(spans.begin(), spans.end(), [](const span& a, const span& b) {
        return a.frames.first < b.frames.first;
    });
    return spans;
}

} // namespace gr::rffi

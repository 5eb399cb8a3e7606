// SPDX-License-Identifier: GPL-3.0-or-later
#include "bin_floor.h"

#include <array>
#include <cmath>
#include <numeric>

namespace gr::rffi {
namespace {

constexpr float slow = 1.0f / 64, fast = 1.0f / 4; // of the way, in each slice
// The band is judged in parts of 3/32, which fit between OFDM's edge and the band's.
constexpr int groups = 32, groups_in_a_part = 3;
constexpr float dynamic_range = 1e12f;

//! The mean of the lowest plateau, however little of the time that lasts.
float lowest_plateau(std::vector<float> powers)
{
    std::sort(powers.begin(), powers.end());
    // In noise, 3% of the slices lie under 0.6 of the mean, and 2% over 1.6.
    float level = powers[powers.size() / 32] / 0.6f;
    for (int round = 0; round < 2; round++) {
        const auto end = std::upper_bound(powers.begin(), powers.end(), 1.6f * level);
        level = std::accumulate(powers.begin(), end, 0.0f) / (end - powers.begin());
    }
    return level;
}

float rough_median(const std::vector<float>& values)
{
    std::array<float, channel_bins> some;
    for (size_t n = 0; n < some.size(); n++)
        some[n] = values[n * values.size() / some.size()];
    std::nth_element(some.begin(), some.begin() + some.size() / 2, some.end());
    return some[some.size() / 2];
}

} // namespace

bin_floor::bin_floor(const std::vector<std::vector<float>>& slices, float least)
    : d_floor(slices.front().size()), d_least(std::max(least, 1e-30f))
{
    // A strong burst can press the noise down, by clipping or through a gain control, so
    // only the quieter half of the slices count.
    std::vector<std::pair<float, size_t>> totals;
    for (const auto& slice : slices)
        totals.emplace_back(std::reduce(slice.begin(), slice.end()), totals.size());
    std::sort(totals.begin(), totals.end());
    totals.resize((totals.size() + 1) / 2);

    std::vector<float> in_time(totals.size());
    for (size_t bin = 0; bin < d_floor.size(); bin++) {
        for (size_t n = 0; n < totals.size(); n++)
            in_time[n] = slices[totals[n].second][bin];
        d_floor[bin] = lowest_plateau(in_time);
    }
}

void bin_floor::meet(const std::vector<float>& power)
{
    const float least =
        std::max(d_least, *std::max_element(power.begin(), power.end()) / dynamic_range);
    for (float& each : d_floor)
        each = std::max(each, least);
    d_usual = rough_median(d_floor);

    // A tone does not rise with the noise, so its bins are left out.
    const size_t size = power.size() / groups;
    std::array<float, groups> sums, counts, parts;
    for (size_t group = 0; group < groups; group++) {
        float sum = 0, count = 0;
#pragma omp simd reduction(+ : sum, count)
        for (size_t bin = group * size; bin < (group + 1) * size; bin++) {
            const float is_noise = d_floor[bin] <= tone_ratio * d_usual;
            sum += is_noise * power[bin] / d_floor[bin], count += is_noise;
        }
        sums[group] = sum, counts[group] = count;
    }
    for (size_t part = 0; part < groups; part++) {
        float sum = 0, count = 0;
        for (size_t n = part; n < part + groups_in_a_part; n++)
            sum += sums[n % groups], count += counts[n % groups];
        parts[part] = count >= 2 * size ? sum / count : INFINITY;
    }
    const float lowest = *std::min_element(parts.begin(), parts.end());
    float sum = 0, count = 0;
    for (const float part : parts)
        if (part < 2 * lowest)
            sum += part, count++;
    d_rise_before = d_rise;
    d_rise = count ? std::max(sum / count, 1.0f) : 1;
}

void bin_floor::follow(const std::vector<float>& power,
                       const std::vector<bin_range>& in_use)
{
    d_target = power;
    // Under a burst, the floor can only be moved with the rest.
    const float rise = d_rise > 1.5f ? d_rise : 1;
    for (const bin_range& each : in_use) {
        const bin_range bins = each.within({ 0, int(power.size()) });
        for (int bin = bins.low; bin < bins.high; bin++)
            d_target[bin] = d_floor[bin] * rise;
    }
    for (size_t bin = 0; bin < d_floor.size(); bin++) {
        const float floor = d_floor[bin];
        const float target = std::min(d_target[bin], hot_ratio * d_rise * floor);
        // A drop is followed quickly, since no signal can fake one.
        d_floor[bin] += 4 * power[bin] < floor ? fast * (power[bin] - floor)
                                               : slow * (target - floor);
    }
}

void bin_floor::absorb(const std::vector<float>& power, bin_range bins)
{
    bins = bins.within({ 0, int(power.size()) });
    for (int bin = bins.low; bin < bins.high; bin++)
        d_floor[bin] = std::max(d_floor[bin], power[bin]);
}

} // namespace gr::rffi

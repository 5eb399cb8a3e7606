// SPDX-License-Identifier: GPL-3.0-or-later
#include "peaks.h"

namespace gr::rffi {
namespace {

constexpr float warm_ratio = 2; // to the floor, of the bins that a hill may spread over
constexpr float prominence = 6; // of two hills, over the valley that parts them

void add_hill(const std::vector<float>& power,
              const bin_floor& floor,
              bin_range hill,
              std::vector<peak>& peaks)
{
    const auto excess = [&](int bin) { return power[bin] - floor.at(bin); };
    float top = 0;
    for (int bin = hill.low; bin < hill.high; bin++)
        if (power[bin] > hot_ratio * floor.at(bin))
            top = std::max(top, excess(bin));
    if (top == 0)
        return;
    while (excess(hill.low) < top / band_depth)
        hill.low++;
    while (excess(hill.high - 1) < top / band_depth)
        hill.high--;
    float sum = 0;
    for (int bin = hill.low; bin < hill.high; bin++)
        sum += excess(bin);
    peaks.push_back({ hill, sum });
}

} // namespace

std::vector<peak> find_peaks(const std::vector<float>& power, const bin_floor& floor)
{
    std::vector<peak> peaks;
    const int bins = power.size();
    const auto is_warm = [&](int bin) { return power[bin] > warm_ratio * floor.at(bin); };
    for (int bin = 0; bin < bins; bin++) {
        if (!is_warm(bin))
            continue;
        int low = bin, top = bin, valley = bin;
        for (; bin < bins && is_warm(bin); bin++) {
            if (std::min(power[top], power[bin]) > prominence * power[valley]) {
                add_hill(power, floor, { low, valley }, peaks);
                low = valley + 1, top = valley = bin;
            } else if (power[bin] > power[top]) {
                top = valley = bin;
            } else if (power[bin] < power[valley]) {
                valley = bin;
            }
        }
        add_hill(power, floor, { low, bin }, peaks);
    }
    std::stable_sort(peaks.begin(), peaks.end(), [](const peak& a, const peak& b) {
        return a.power > b.power;
    });
    return peaks;
}

} // namespace gr::rffi

// SPDX-License-Identifier: GPL-3.0-or-later
#include "tones.h"

#include <algorithm>
#include <numeric>

namespace gr::rffi {
namespace {

double median(std::vector<double> values)
{
    const auto middle = values.begin() + values.size() / 2;
    std::nth_element(values.begin(), middle, values.end());
    return *middle;
}

//! Each longer lag is sharper, and the one before says which turn its phase is in.
double common_frequency(const std::vector<burst_view>& pieces, size_t longest)
{
    double frequency = 0;
    for (size_t lag = 1; lag == 1 || 2 * lag <= longest; lag *= 4) {
        gr_complex sum = 0;
        for (const burst_view& piece : pieces)
            sum += lag_product(piece, lag);
        frequency += cycles(sum * phasor(-frequency * lag)) / lag;
    }
    return frequency;
}

} // namespace

estimate robust_mean(const std::vector<reading>& readings)
{
    if (readings.size() < 2)
        return {};
    std::vector<double> values;
    for (const reading& each : readings)
        values.push_back(each.value);
    const double centre = median(values);
    const auto residual = [centre](const reading& each) {
        return std::abs(each.value - centre) * std::sqrt(each.weight);
    };
    std::transform(readings.begin(), readings.end(), values.begin(), residual);
    // The second term keeps both groups of readings that fall into two.
    const double mean_square =
        std::inner_product(values.begin(), values.end(), values.begin(), 0.0) /
        values.size();
    const double reach = std::max(4 * 1.483 * median(values), 2 * std::sqrt(mean_square));

    double count = 0, weight = 0, sum = 0, squares = 0;
    for (const reading& each : readings)
        if (const double gap = each.value - centre; residual(each) <= reach) {
            count++, weight += each.weight;
            sum += each.weight * gap, squares += each.weight * gap * gap;
        }
    const double variance = std::max(squares - sum * sum / weight, 0.0) / (count - 1);
    return { centre + sum / weight, std::sqrt(variance / weight) };
}

std::vector<reading> tone_frequencies(const std::vector<burst_view>& pieces)
{
    size_t longest = 0;
    for (const burst_view& piece : pieces)
        longest = std::max(longest, piece.size);
    const double common = common_frequency(pieces, longest);
    // Sums at the tone's own frequency shut out the harmonics that clipping makes.
    const samples tone = shifted_down(view_of(samples(longest / 2, 1)), -common);

    std::vector<reading> readings;
    for (const burst_view& piece : pieces) {
        const size_t half = piece.size / 2, lag = piece.size - half;
        const gr_complex early = correlate(piece.data, tone.data(), half);
        const gr_complex late = correlate(piece.data + lag, tone.data(), half);
        const double turn = cycles(late * std::conj(early) * phasor(-common * lag));
        readings.push_back({ common + turn / lag, double(half) * lag * lag });
    }
    return readings;
}

estimate settling(const std::vector<reading>& readings, size_t count, estimate steady)
{
    if (count == 0 || readings.size() < 3 * count)
        return {};
    double all = 0, weight = 0, sum = 0;
    for (size_t n = 0; n < readings.size(); n++) {
        all += readings[n].weight;
        if (n < count)
            weight += readings[n].weight, sum += readings[n].weight * readings[n].value;
    }
    return { sum / weight - steady.value, steady.error * std::sqrt(all / weight) };
}

} // namespace gr::rffi

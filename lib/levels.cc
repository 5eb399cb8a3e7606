// SPDX-License-Identifier: GPL-3.0-or-later
#include "levels.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace gr::rffi {
namespace {

constexpr size_t block_length = 128;

// The mean of |x|^4 over the squared power is 2 for noise, and below 1.6 for a signal of
// constant envelope that is at least as strong as the noise on it.
constexpr double gaussian_peakiness = 1.7;

struct block {
    const gr_complex* samples;
    level about_zero;
    float power = 0;
};

double mean_squared_power(const gr_complex* samples, gr_complex dc)
{
    double sum = 0;
    for (size_t n = 0; n < block_length; n++) {
        const double power = std::norm(samples[n] - dc);
        sum += power * power;
    }
    return sum / block_length;
}

} // namespace

level measure(const gr_complex* samples, size_t count, gr_complex dc)
{
    // Short single-precision sums vectorise; adding those up in double keeps precision.
    std::complex<double> sum = 0;
    double energy = 0;
    for (size_t first = 0; first < count; first += block_length) {
        const auto* x = reinterpret_cast<const float*>(samples + first);
        const size_t length = std::min(block_length, count - first);
        float sum_i = 0, sum_q = 0, squares = 0;
#pragma omp simd reduction(+ : sum_i, sum_q, squares)
        for (size_t n = 0; n < length; n++) {
            const float i = x[2 * n] - dc.real(), q = x[2 * n + 1] - dc.imag();
            sum_i += i;
            sum_q += q;
            squares += i * i + q * q;
        }
        sum += std::complex<double>(sum_i, sum_q);
        energy += squares;
    }
    return { gr_complex(sum / double(count)), float(energy / count) };
}

gr_complex finite_mean(const gr_complex* samples, size_t count)
{
    std::complex<double> sum = 0;
    size_t used = 0;
    for (size_t first = 0; first < count; first += block_length) {
        const size_t length = std::min(block_length, count - first);
        const level part = measure(samples + first, length, 0);
        if (std::isfinite(part.power)) {
            sum += std::complex<double>(part.mean) * double(length);
            used += length;
        }
    }
    return used ? gr_complex(sum / double(used)) : 0;
}

size_t count_clipped(const gr_complex* samples, size_t count)
{
    constexpr float rail = 0.98f;
    const auto* x = reinterpret_cast<const float*>(samples);
    size_t clipped = 0;
    for (size_t first = 0; first < count; first += 1 << 16) {
        const size_t end = std::min(count, first + (1 << 16));
        unsigned some = 0; // narrow, so that the loop vectorises
        for (size_t n = first; n < end; n++)
            some += (std::abs(x[2 * n]) >= rail) | (std::abs(x[2 * n + 1]) >= rail);
        clipped += some;
    }
    return clipped;
}

std::optional<floor_survey> survey_floor(const gr_complex* samples, size_t count)
{
    std::vector<block> blocks;
    for (size_t first = 0; first + block_length <= count; first += block_length) {
        const level about_zero = measure(samples + first, block_length, 0);
        if (std::isfinite(about_zero.power))
            blocks.push_back({ samples + first, about_zero });
    }
    if (blocks.empty())
        return {};

    // The weakest block gives the DC, as the mean of all would hold any centred carrier.
    const gr_complex rough_dc =
        std::min_element(blocks.begin(), blocks.end(), [](auto& a, auto& b) {
            return a.about_zero.power < b.about_zero.power;
        })->about_zero.mean;
    float lowest = INFINITY, highest = 0;
    for (block& part : blocks) {
        part.power = measure(part.samples, block_length, rough_dc).power;
        lowest = std::min(lowest, part.power);
        highest = std::max(highest, part.power);
    }

    size_t quiet = 0, nearly_quiet = 0;
    std::complex<double> dc = 0;
    double power = 0, squared_power = 0;
    for (const block& part : blocks) {
        if (part.power <= 2 * lowest) {
            quiet++;
            dc += part.about_zero.mean;
            power += part.power;
            squared_power += mean_squared_power(part.samples, rough_dc);
        } else if (part.power <= 4 * lowest) {
            nearly_quiet++;
        }
    }
    return floor_survey{ gr_complex(dc / double(quiet)),
                         float(power / quiet),
                         highest,
                         quiet * block_length,
                         quiet > 2 * nearly_quiet,
                         squared_power * quiet >= gaussian_peakiness * power * power };
}

bool is_plain_carrier(const gr_complex* samples,
                      size_t count,
                      gr_complex dc,
                      float floor_power)
{
    // Lags with no common factor, so that no pair of FSK tones lines up at all of them.
    for (const size_t lag : { 2, 5, 11, 23 }) {
        std::complex<double> turns = 0;
        double weight = 0;
        for (size_t n = lag; n < count; n++) {
            const std::complex<double> now = samples[n] - dc,
                                       then = samples[n - lag] - dc;
            if (std::min(std::norm(now), std::norm(then)) > 3 * floor_power) {
                turns += now * std::conj(then);
                weight += std::sqrt(std::norm(now) * std::norm(then));
            }
        }
        if (!(std::abs(turns) >= 0.6 * weight))
            return false;
    }
    return true;
}

} // namespace gr::rffi

// SPDX-License-Identifier: GPL-3.0-or-later
#include "levels.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <vector>

namespace gr::rffi {
namespace {

constexpr size_t block_length = 128;

// The mean of |x|^4 over the squared power is 2 for noise, and below 1.6 for a signal of
// constant envelope that is at least as strong as the noise on it.
constexpr double gaussian_peakiness = 1.7;

// Two samples, with I and Q in alternate lanes. Left to itself, the compiler parts them
// first, or keeps its sums in memory.
using lanes = float __attribute__((vector_size(2 * sizeof(gr_complex))));

//! Calls \p use for each two samples. An odd one out is paired with \p filler.
template <typename Use>
void in_pairs(const gr_complex* samples, size_t count, gr_complex filler, Use use)
{
    lanes two;
    for (size_t n = 0; n + 2 <= count; n += 2) {
        std::memcpy(&two, samples + n, sizeof two);
        use(two);
    }
    if (count % 2)
        use(lanes{ samples[count - 1].real(),
                   samples[count - 1].imag(),
                   filler.real(),
                   filler.imag() });
}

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
        lanes sums = {}, squares = {};
        in_pairs(
            samples + first, std::min(block_length, count - first), dc, [&](lanes two) {
                two -= lanes{ dc.real(), dc.imag(), dc.real(), dc.imag() };
                sums += two;
                squares += two * two;
            });
        sum += std::complex<double>(sums[0] + sums[2], sums[1] + sums[3]);
        energy += (squares[0] + squares[2]) + (squares[1] + squares[3]);
    }
    const double scale = 1.0 / count;
    return { gr_complex(sum * scale), float(energy * scale) };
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
    size_t clipped = 0;
    for (size_t first = 0; first < count; first += block_length) {
        const size_t length = std::min(block_length, count - first);
        // Few blocks clip at all.
        auto any = lanes{} > 0;
        in_pairs(samples + first, length, 0, [&](lanes two) {
            any |= two * two >= rail * rail;
        });
        if (any[0] | any[1] | any[2] | any[3])
            clipped += std::count_if(
                samples + first, samples + first + length, [](gr_complex x) {
                    return std::abs(x.real()) >= rail || std::abs(x.imag()) >= rail;
                });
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

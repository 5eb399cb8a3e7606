// SPDX-License-Identifier: GPL-3.0-or-later
#include "levels.h"
#include "lanes.h"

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
    gr_complex mean;
    float power; //!< about its mean at first, and then about the DC
};

/*!
 * From the steadiest blocks. The largest of their means may be a carrier's at the centre,
 * and the smallest a DC's that swings through zero, so the lower quartile is taken.
 */
gr_complex rough_dc_of(std::vector<block> blocks, float least)
{
    float lowest = INFINITY;
    for (const block& part : blocks)
        lowest =
            std::min(lowest, std::max({ part.power, least, rounding_power(part.mean) }));
    const auto end = std::partition(blocks.begin(), blocks.end(), [&](const block& part) {
        return part.power <= 3 * lowest;
    });
    const auto quartile = blocks.begin() + (end - blocks.begin()) / 4;
    std::nth_element(blocks.begin(), quartile, end, [](const block& a, const block& b) {
        return std::norm(a.mean) < std::norm(b.mean);
    });
    return quartile->mean;
}

std::optional<floor_survey>
survey_in_blocks(const gr_complex* samples, size_t count, size_t length, float least)
{
    std::vector<block> blocks;
    for (const gr_complex* first = samples; first + length <= samples + count;
         first += length)
        if (const level about_zero = measure(first, length, 0);
            std::isfinite(about_zero.power))
            blocks.push_back({ first,
                               about_zero.mean,
                               measure(first, length, about_zero.mean).power });
    if (blocks.empty())
        return {};

    const gr_complex rough_dc = rough_dc_of(blocks, least);
    float lowest = INFINITY, highest = 0;
    for (block& part : blocks) {
        part.power += std::norm(part.mean - rough_dc);
        lowest = std::min(lowest, std::max(part.power, least));
        highest = std::max(highest, part.power);
    }

    size_t quiet = 0, nearly_quiet = 0;
    std::complex<double> dc = 0;
    double power = 0, squared_power = 0;
    for (const block& part : blocks) {
        if (part.power <= 2 * lowest) {
            quiet++;
            dc += part.mean;
            power += part.power;
            squared_power += mean_squared_power(part.samples, length, rough_dc);
        } else if (part.power <= 4 * lowest) {
            nearly_quiet++;
        }
    }
    return floor_survey{ gr_complex(dc / double(quiet)),
                         std::max(float(power / quiet), least),
                         least,
                         highest,
                         quiet * length,
                         quiet > 2 * nearly_quiet,
                         squared_power * quiet >= gaussian_peakiness * power * power };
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

double mean_squared_power(const gr_complex* samples, size_t count, gr_complex dc)
{
    double sum = 0;
    for (size_t n = 0; n < count; n++) {
        const double power = std::norm(samples[n] - dc);
        sum += power * power;
    }
    return sum / count;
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

float quantisation_power(const gr_complex* samples, size_t count)
{
    const auto* parts = reinterpret_cast<const float*>(samples);
    float step = INFINITY;
#pragma omp simd reduction(min : step)
    for (size_t n = 2; n < 2 * count; n++) {
        const float change = std::abs(parts[n] - parts[n - 2]);
        step = std::min(step, change > 0 ? change : INFINITY);
    }
    // Programs divide 8-bit samples by 127, 127.5 or 128.
    return std::abs(1 / step - 127.5f) < 0.6f ? step * step / 4 : 0;
}

ALSO_FOR_AVX2 rail find_rail(const gr_complex* samples, size_t count)
{
    const auto* parts = reinterpret_cast<const float*>(samples);
    float size = 0;
    uint32_t times = 0;
#pragma omp simd reduction(max : size)
    for (size_t n = 0; n < 2 * count; n++)
        size = std::max(size, std::abs(parts[n]));
#pragma omp simd reduction(+ : times)
    for (size_t n = 0; n < 2 * count; n++)
        times += std::abs(parts[n]) == size;
    return { size, times };
}

int64_t
likeliest_edge(const gr_complex* inside, int64_t reach, gr_complex dc, float divide)
{
    double excess = 0, most_excess = 0;
    int64_t taken = 0;
    for (int64_t n = 0; n < std::abs(reach); n++) {
        excess += std::norm(inside[reach < 0 ? -1 - n : n] - dc) - divide;
        if (excess > most_excess) {
            most_excess = excess;
            taken = n + 1;
        }
    }
    return reach < 0 ? -taken : taken;
}

std::optional<floor_survey> survey_floor(const gr_complex* samples, size_t count)
{
    const float least = quantisation_power(samples, count);
    const auto usual = survey_in_blocks(samples, count, block_length, least);
    // Busy Wi-Fi leaves no pause as long as a block.
    const auto brief = survey_in_blocks(samples, count, block_length / 4, least);
    return usual && brief->gaussian && 100 * brief->power < usual->power ? brief : usual;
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

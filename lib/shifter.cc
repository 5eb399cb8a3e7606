// SPDX-License-Identifier: GPL-3.0-or-later
#include "shifter.h"
#include "levels.h"

#include <gnuradio/blocks/rotator.h>

#include <algorithm>
#include <cmath>

namespace gr::rffi {
namespace {

constexpr size_t block_length = 512;
constexpr double dc_memory = 1 - 1.0 / 256; // from one block to the next

gr_complex turn(double cycles) { return gr_complex(std::polar(1.0, -2 * M_PI * cycles)); }

} // namespace

void shifter::push(const gr_complex* samples,
                   size_t count,
                   bool last,
                   std::vector<gr_complex>& out)
{
    d_waiting.insert(d_waiting.end(), samples, samples + count);
    const size_t ready = d_waiting.size() - (last ? 0 : d_waiting.size() % block_length);
    const size_t before = out.size();
    out.resize(before + ready);

    gr::blocks::rotator rotator;
    rotator.set_phase_incr(turn(d_frequency));
    for (size_t first = 0; first < ready; first += block_length) {
        gr_complex* block = d_waiting.data() + first;
        const size_t length = std::min(block_length, ready - first);
        const gr_complex dc = follow_dc(block, length);
        std::for_each(block, block + length, [dc](gr_complex& x) { x -= dc; });
        // The rotator's single precision would add a carrier offset of its own.
        rotator.set_phase(turn(d_phase));
        rotator.rotateN(out.data() + before + first, block, length);
        d_phase = std::fmod(d_phase + d_frequency * length, 1);
    }
    d_waiting.erase(d_waiting.begin(), d_waiting.begin() + ready);
}

// A running mean in which the quiet between bursts counts most.
gr_complex shifter::follow_dc(const gr_complex* block, size_t count)
{
    const gr_complex mean = measure(block, count, 0).mean;
    const float variance = measure(block, count, mean).power;
    if (variance <= rounding_power(mean))
        return mean;
    if (std::isfinite(variance)) {
        const double weight = count / double(variance);
        d_weighted_dc = dc_memory * d_weighted_dc + weight * std::complex<double>(mean);
        d_weight = dc_memory * d_weight + weight;
    }
    return d_weight ? gr_complex(d_weighted_dc / d_weight) : 0;
}

} // namespace gr::rffi

// SPDX-License-Identifier: GPL-3.0-or-later
#include "../lanes.h"
#include "../levels.h"
#include "families.h"

#include <algorithm>

namespace gr::rffi {
namespace {

constexpr size_t shortest_burst = 64;
constexpr size_t fading_block = 128; // samples over which the level is taken to hold
// The kurtosis is 1 for a constant envelope, 1.4 with noise 6 dB below, and 2 for OFDM.
constexpr double constant_envelope = 1.6;
constexpr double most_off_share = 0.18, even_variance = 0.12;

struct envelope {
    double power, kurtosis;
};

ALSO_FOR_AVX2 envelope measure_envelope(burst_view x, float scale)
{
    double energy = 0, weighted_kurtosis = 0;
    for (size_t first = 0; first < x.size; first += fading_block) {
        const size_t count = std::min(fading_block, x.size - first);
        wide_lanes powers = {}, fourths = {};
        for (size_t n = first; n < first + count; n += 4) {
            const wide_lanes parts = lanes_at(x.data + n) * scale, p = parts * parts;
            powers += p;
            fourths +=
                p * (p + wide_lanes{ p[1], p[0], p[3], p[2], p[5], p[4], p[7], p[6] });
        }
        const float sum = lane_sum(powers), squares = lane_sum(fourths);
        energy += sum;
        weighted_kurtosis += sum > 0 ? squares * count / sum : 0;
    }
    return { energy / x.size, weighted_kurtosis / energy };
}

//! Of the power in blocks of pause_block samples.
struct evenness {
    double off_share, variance;
};

evenness measure_evenness(burst_view x)
{
    double blocks = 0, off = 0, squares = 0;
    for (size_t first = 0; first + pause_block <= x.size; first += pause_block) {
        const float power =
            lag_product(x.part(first, first + pause_block), 0).real() / pause_block;
        blocks++, off += power < pause_power, squares += (power - 1) * (power - 1);
    }
    return { off / blocks, squares / blocks };
}

modulation_family read_family(burst_view x, modulation& found)
{
    if (found.kurtosis < constant_envelope) {
        // Noise fills the gaps of weak OOK, which then comes near a constant envelope.
        const auto [off_share, variance] = measure_evenness(x);
        if (variance > even_variance &&
            read_keyed_amplitude(x, found, off_share < most_off_share))
            return modulation_family::ook;
        if (off_share < most_off_share && read_chirps(x, found))
            return modulation_family::chirp;
        if (off_share < most_off_share && read_keyed_frequency(x, found))
            return modulation_family::fsk;
    }
    return read_keyed_amplitude(x, found, false) ? modulation_family::ook
                                                 : modulation_family::other;
}

/*!
 * A filter spreads each edge over \p blur more samples. That cannot be averaged away, and
 * changes with the neighbours that are shut out, so it is added to the errors.
 */
void allow_for_filter(modulation& found, double blur)
{
    const auto widen = [](estimate& trait, double by) {
        trait.error = std::hypot(trait.error, by);
    };
    widen(found.edge_time, blur);
    // FSK's frequency and envelope ring after each edge, by about a tenth of the step.
    const double ringing = 0.1 * blur * found.symbol_rate.value;
    widen(found.deviation, ringing * found.deviation.value / 5);
    widen(found.leakage, ringing);
    widen(found.image, ringing);
    for (estimate* part : { &found.image_cos, &found.image_sin })
        widen(*part, std::min(ringing / found.image.value, 1.0) * M_SQRT1_2);
}

} // namespace

modulation measure_modulation(const gr_complex* data, size_t count, reception heard)
{
    modulation found;
    if (count < shortest_burst)
        return found;
    count -= count % 4; // whole lanes
    const rail extreme = find_rail(data, count);
    const auto [power, kurtosis] = measure_envelope({ data, count }, 1 / extreme.size);
    if (!std::isfinite(kurtosis))
        return found;
    found.clipping = std::max<double>(extreme.share_of(count), heard.clipping);
    found.kurtosis = kurtosis;

    samples scaled(data, data + count);
    const float scale = 1 / (extreme.size * std::sqrt(power));
    for (gr_complex& each : scaled)
        each *= scale;
    const burst_view x = view_of(scaled);

    // The centroid is as uncertain as a twentieth of the band, which 1 - |r| grows with.
    const gr_complex neighbours = lag_product(x, 1) / float(count);
    found.carrier = { cycles(neighbours),
                      0.05 * std::sqrt(std::max(1.0f - std::abs(neighbours), 1e-4f)) };
    found.family = read_family(x, found);
    allow_for_filter(found, 1 / heard.passband - 1);
    found.is_bare_carrier &= found.family == modulation_family::other;
    return found;
}

} // namespace gr::rffi

// SPDX-License-Identifier: GPL-3.0-or-later
// Frequency-shift keying with two tones.

#include "families.h"
#include "timing.h"
#include "tones.h"

#include <algorithm>
#include <array>
#include <optional>

namespace gr::rffi {
namespace {

constexpr size_t fewest_edges = 12, fewest_runs = 4;
constexpr double shortest_symbol = 3; // samples
// The share of the time that the frequency spends in the middle quarter between the
// tones. It is 0.25 for a sweep, 0.31 for noise, and 0.13 for GMSK with a BT of 0.5.
constexpr double open_eye = 0.05, closed_eye = 0.19;
constexpr double least_tone_share = 0.06, least_tone_power = 0.12;
constexpr double least_resolution = 30; // the deviation, in standard errors
constexpr double settling_symbols = 64;

//! The instantaneous frequency, in cycles per sample, and NaN in pauses.
struct discriminator {
    std::vector<float> frequency;
    size_t smoothing, stride;
    float low = 0, high = 0;
    double closure = 1;

    //! \p sums are of \p smoothing lag products each, and lie half as many apart.
    discriminator(burst_view sums, const std::vector<size_t>& pauses, size_t smoothing)
        : frequency(phases(sums)), smoothing(smoothing), stride(smoothing / 2)
    {
        for (const size_t pause : pauses) {
            const auto place = [&](size_t sample) {
                return frequency.begin() +
                       std::min(std::max<size_t>(sample / stride, 1) - 1,
                                frequency.size());
            };
            std::fill(
                place(pause + stride - 1), place(pause + pause_block + stride - 1), NAN);
        }
        find_tones();
    }

    std::vector<edge> edges() const
    {
        return without_glitches(
            find_edges(
                frequency, (low + high) / 2, (high - low) / 8, smoothing / 2.0, stride),
            false);
    }

    //! Whether each of the two is really a pair, whose mean is seldom sent.
    bool has_four_tones() const
    {
        const float middle = (low + high) / 2, half = (high - low) / 2;
        const auto count_near = [&](float place) {
            return within(frequency,
                          middle + (place - 0.15f) * half,
                          middle + (place + 0.15f) * half)
                .count;
        };
        return count_near(-1.5) + count_near(1.5) >
               1.5 * (count_near(-1) + count_near(1));
    }

private:
    //! By two-means clustering.
    void find_tones()
    {
        const auto [sum, count] = within(frequency, -1, 1);
        float middle = sum / count, share = 0;
        for (int round = 0; round < 3; round++) {
            const auto [upper_sum, upper_count] = within(frequency, middle, 1);
            low = (sum - upper_sum) / (count - upper_count),
            high = upper_sum / upper_count;
            middle = (low + high) / 2, share = upper_count / count;
        }
        if (std::min(share, 1 - share) >= least_tone_share)
            closure =
                within(frequency, middle - (high - low) / 4, middle + (high - low) / 4)
                    .count /
                count;
    }
};

std::vector<size_t> find_pauses(burst_view x)
{
    std::vector<size_t> pauses;
    for (size_t first = 0; first + pause_block <= x.size; first += pause_block)
        if (lag_product(x.part(first, first + pause_block), 0).real() <
            pause_power * pause_block)
            pauses.push_back(first);
    return pauses;
}

//! With the most smoothing that leaves the eye open, since the symbol rate is not yet
//! known.
std::optional<discriminator> discriminate(burst_view x)
{
    const auto pauses = find_pauses(x);
    samples sums(x.size - 2);
    for (size_t n = 0; n < sums.size(); n++)
        sums[n] = x[n + 1] * std::conj(x[n]) + x[n + 2] * std::conj(x[n + 1]);

    std::optional<discriminator> best;
    for (size_t smoothing = 2; 2 * fewest_edges * smoothing < x.size; smoothing *= 2) {
        discriminator tried(view_of(sums), pauses, smoothing);
        if (best && tried.closure > std::max(best->closure, open_eye))
            break;
        if (tried.closure < closed_eye)
            best = std::move(tried);
        const size_t half = (sums.size() - 1) / 2;
        for (size_t n = 0; n < half; n++)
            sums[n] = sums[2 * n] + sums[2 * n + 2];
        sums.resize(half);
    }
    return best;
}

//! The steady part of each of a tone's runs, for the lower tone and the upper.
using runs = std::array<std::vector<burst_view>, 2>;

runs steady_runs(burst_view x,
                 const std::vector<edge>& edges,
                 double symbol,
                 double least_symbols,
                 double most_symbols = INFINITY)
{
    runs found;
    const double margin = symbol * least_symbols / 5;
    for (size_t n = 1; n < edges.size(); n++) {
        const double begin = edges[n - 1].time, end = edges[n].time;
        if (end - begin < (least_symbols - 0.4) * symbol ||
            end - begin > (most_symbols + 0.4) * symbol ||
            edges[n].stretch != edges[n - 1].stretch)
            continue;
        // A long run counts as several, so that no one moment sets the frequency.
        const size_t last = std::min<size_t>(end - margin + 1, x.size), most = 4 * symbol;
        for (size_t first = std::ceil(begin + margin); first + 2 <= last; first += most)
            found[edges[n - 1].rising].push_back(
                x.part(first, std::min(first + most, last)));
    }
    return found;
}

struct tone_pair {
    estimate middle, deviation, turn_on;
    double doubt = 0; //!< how far the middle may be off, beyond its error
};

estimate half_sum(estimate a, estimate b, int sign = 1)
{
    return { (a.value + sign * b.value) / 2, std::hypot(a.error, b.error) / 2 };
}

//! A Gaussian filter keeps single symbols short of the full deviation, so they never mix
//! with longer runs.
tone_pair read_tones(burst_view x, const std::vector<edge>& edges, double symbol)
{
    const runs longer = steady_runs(x, edges, symbol, 2);
    const bool has_both = std::min(longer[0].size(), longer[1].size()) >= fewest_runs;
    const runs used = has_both ? longer : steady_runs(x, edges, symbol, 1, 1);
    std::array<estimate, 2> tones, early, steps;
    for (const int tone : { 0, 1 }) {
        const auto readings = tone_frequencies(used[tone]);
        const auto is_early = [&](burst_view run) {
            return run.data - x.data < settling_symbols * symbol;
        };
        tones[tone] = robust_mean(readings);
        const auto half = readings.begin() + readings.size() / 2;
        steps[tone] = half_sum(robust_mean({ half, readings.end() }),
                               robust_mean({ readings.begin(), half }),
                               -1);
        early[tone] =
            settling(readings,
                     std::count_if(used[tone].begin(), used[tone].end(), is_early),
                     tones[tone]);
    }
    tone_pair found{ half_sum(tones[1], tones[0]),
                     half_sum(tones[1], tones[0], -1),
                     half_sum(early[1], early[0]) };
    // Halves that disagree may be two transmitters' bursts, whose mean is nobody's
    // carrier.
    const estimate step = half_sum(steps[0], steps[1]);
    found.doubt = std::fmax(std::abs(step.value) - 3 * step.error, 0);
    for (const auto& own : longer)
        if (!has_both && own.size() >= fewest_runs) {
            const estimate full = robust_mean(tone_frequencies(own));
            found.deviation = { std::abs(full.value - found.middle.value),
                                std::hypot(full.error, found.middle.error) };
        }
    return found;
}

float mean_power(const std::vector<burst_view>& pieces)
{
    float energy = 0, count = 0;
    for (const burst_view& piece : pieces)
        energy += lag_product(piece, 0).real(), count += piece.size;
    return energy / count;
}

/*!
 * A signal s of unit envelope with leakage c and image b, s + c + b conj(s), has the
 * power 1 + 2 Re(c conj(s)) + 2 Re(b conj(s)^2). So the ripple, times s or s^2, averages
 * to c or b. A burst's own phase turns b twice as far as c, which leaves
 * arg(b) - 2 arg(c) to the transmitter.
 */
void read_ripple(burst_view x, const runs& tones, estimate carrier, modulation& found)
{
    constexpr size_t block = 32, span = 4096;
    const samples centred =
        shifted_down(x.part(0, std::min(x.size, span)), carrier.value);
    samples once(centred.size() / block + 1), twice(once.size());
    double count = 0, squares = 0;
    for (const auto& pieces : tones) {
        const float scale =
            1 / mean_power(pieces); // The channel gives each tone its own.
        for (const burst_view& piece : pieces) {
            const size_t first = piece.data - x.data;
            for (size_t n = first; n < std::min(first + piece.size, centred.size());
                 n++) {
                const float power = std::norm(centred[n]) + 1e-30f,
                            ripple = power * scale - 1;
                const gr_complex unit = centred[n] / std::sqrt(power);
                once[n / block] += ripple * unit,
                    twice[n / block] += ripple * unit * unit;
                count++, squares += ripple * ripple;
            }
        }
    }
    if (count < 256)
        return;
    // The lines are narrower than the carrier's error, so they are sought.
    float best = -1;
    for (int step = -12; step <= 12; step++) {
        const gr_complex turn = phasor(-step * double(block) / (8.0 * centred.size()));
        gr_complex phase = 1, leakage = 0, image = 0;
        for (size_t n = 0; n < once.size(); n++, phase *= turn)
            leakage += once[n] * phase, image += twice[n] * phase * phase;
        if (const float power = std::norm(leakage) + std::norm(image); power > best) {
            best = power;
            const double error = std::sqrt(squares / 2) / count;
            found.leakage = { std::abs(leakage) / count, error };
            found.image = { std::abs(image) / count, error };
            // In radians. At 1, the cosine and sine are as loose as a random phase's.
            const double doubt =
                error * std::hypot(1 / found.image.value, 2 / found.leakage.value);
            const double phase = std::arg(image) - 2 * std::arg(leakage);
            found.image_cos = { std::cos(phase), std::min(doubt, 1.0) * M_SQRT1_2 };
            found.image_sin = { std::sin(phase), found.image_cos.error };
        }
    }
}

//! The stretches between pauses that hold a packet's worth of edges.
int count_packets(const std::vector<edge>& edges)
{
    int packets = 0;
    for (size_t n = 1, length = 1; n < edges.size(); n++) {
        length = edges[n].stretch == edges[n - 1].stretch ? length + 1 : 1;
        packets += length == fewest_edges;
    }
    return packets;
}

} // namespace

bool read_keyed_frequency(burst_view raw, modulation& found)
{
    // Tones far apart leave the centroid no meaning, and the band's own centre serves.
    const bool is_narrow = std::abs(lag_product(raw, 1)) > 0.5 * raw.size;
    const double centre = is_narrow ? found.carrier.value : 0;
    const samples shifted = shifted_down(raw, centre);
    const burst_view x = view_of(shifted);
    const auto output = discriminate(x);
    if (!output || output->has_four_tones())
        return false;
    const auto edges = output->edges();
    estimate symbol = shortest_group(periods(edges));
    symbol = { symbol.value / 2, symbol.error / 2 };
    const int packets = count_packets(edges);
    if (!packets || !(symbol.value >= shortest_symbol))
        return false;
    if (const estimate grid = grid_spacing(edges, symbol.value); grid.value > 0)
        symbol = grid;

    // PSK's jumps of phase look like a second tone, but come where it has no power.
    const runs all = steady_runs(x, edges, symbol.value, 1);
    const float powers = mean_power(all[0]) / mean_power(all[1]);
    if (!(std::min(powers, 1 / powers) > least_tone_power))
        return false;
    const tone_pair tones = read_tones(x, edges, symbol.value);
    if (!(tones.deviation.value > least_resolution * tones.deviation.error))
        return false;

    found.carrier = { centre + tones.middle.value,
                      std::max(tones.middle.error, tones.doubt) };
    found.deviation = { tones.deviation.value,
                        std::max(tones.deviation.error, tones.doubt) };
    found.turn_on = tones.turn_on;
    found.symbol_rate = reciprocal(symbol);
    found.packets = packets;
    if (found.clipping <= most_clipping && tones.doubt < 3 * tones.middle.error)
        read_ripple(x, all, tones.middle, found);
    return true;
}

} // namespace gr::rffi

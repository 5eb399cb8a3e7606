// SPDX-License-Identifier: GPL-3.0-or-later
// On-off keying: a plain carrier, in pulses.

#include "families.h"
#include "timing.h"
#include "tones.h"

#include <algorithm>
#include <numeric>

namespace gr::rffi {
namespace {

constexpr size_t fewest_pulses = 4, longest_first_filter = 256;
constexpr double shortest_pulse = 6; // samples
constexpr double filters_in_a_pulse =
    8;                            // the envelope's filter against the pulse's width
constexpr double wanted_snr = 32; // of the envelope, in which pulses are first sought
constexpr double least_contrast = 1.5; // of the band's power, in pulses and between them
constexpr double least_carrier_share = 0.5; // of the power that a pulse adds
constexpr double most_off_amplitude = 0.35;
constexpr double most_ripple = 0.15; // of the amplitude, from one pulse to the next

struct pulse {
    double rise, fall; //!< where the amplitude is half the top's, in samples
    float top;
};

//! The carrier at 0, through a moving mean, and the pulses in it.
class pulse_train
{
public:
    pulse_train(burst_view baseband, size_t filter)
        : d_filter(filter), d_filtered(moving_mean(baseband, filter)),
          d_size(magnitudes(view_of(d_filtered)))
    {
        const float level = on_level();
        const auto edges =
            without_glitches(find_edges(d_size, level / 2, level / 8, delay(), 1), true);
        for (size_t n = 1; n < edges.size(); n++)
            if (edges[n - 1].rising &&
                edges[n].time - edges[n - 1].time > 1.2 * filter + 1)
                pulses.push_back(timed(edges[n - 1].time, edges[n].time));
    }

    //! The mean over the filter's length about \p time.
    gr_complex at(double time) const
    {
        const double place = std::clamp(time - delay(), 0.0, d_filtered.size() - 1.001);
        const size_t n = place;
        return d_filtered[n] + float(place - n) * (d_filtered[n + 1] - d_filtered[n]);
    }

    double filter() const { return d_filter; }

    estimate width() const
    {
        std::vector<double> widths;
        for (const pulse& each : pulses)
            widths.push_back(each.fall - each.rise);
        return shortest_group(widths);
    }

    std::vector<pulse> pulses;

private:
    double delay() const { return (d_filter - 1) / 2.0; }

    //! The mean of what lies over half of it, approached from above the overall mean.
    float on_level() const
    {
        float level = 0;
        for (const float share : { 0.0f, 1.0f, 1.0f, 0.5f, 0.5f }) {
            const tally above = within(d_size, share * level, INFINITY);
            level = above.count ? above.sum / above.count : level;
        }
        return level;
    }

    //! Against the pulse's own top, so that fading does not change its width.
    pulse timed(double rise, double fall) const
    {
        const size_t first = rise - delay() + 0.5 * d_filter + 1;
        const size_t end = std::max<size_t>(fall - delay() - 0.5 * d_filter, first + 1);
        const float top =
            std::accumulate(&d_size[first], &d_size[end - 1] + 1, 0.0f) / (end - first);
        return { crossing(rise, top / 2, +1), crossing(fall, top / 2, -1), top };
    }

    double crossing(double time, float threshold, int inwards) const
    {
        const auto is_inside = [&](ptrdiff_t n) { return d_size[n] > threshold; };
        ptrdiff_t n = std::lround(time - delay());
        for (size_t steps = 0; steps < 2 * d_filter + 2; steps++) {
            if (n < 1 || n + 1 >= ptrdiff_t(d_size.size()))
                break;
            if (is_inside(n) && !is_inside(n - inwards))
                return delay() + n -
                       inwards * (d_size[n] - threshold) /
                           (d_size[n] - d_size[n - inwards]);
            n += is_inside(n) ? -inwards : inwards;
        }
        return time;
    }

    size_t d_filter;
    samples d_filtered;
    std::vector<float> d_size;
};

burst_view between(burst_view x, double begin, double end)
{
    const auto place = [&](double time) {
        return size_t(std::clamp<double>(time + 0.5, 0, x.size));
    };
    return x.part(place(begin), std::max(place(begin), place(end)));
}

gr_complex mean_of(burst_view x)
{
    return std::accumulate(x.data, x.data + x.size, gr_complex()) / float(x.size);
}

//! Whether the pulses are a carrier's, and not one tone of two or the peaks of noise.
bool is_keyed_carrier(burst_view x, const pulse_train& train)
{
    double on = 0, on_count = 0, carrier = 0, off = 0, off_count = 0, residue = 0,
           ripple = 0;
    for (size_t n = 1; n < train.pulses.size(); n++) {
        const pulse &before = train.pulses[n - 1], &each = train.pulses[n];
        const double margin = train.filter() / 2;
        const burst_view top = between(x, each.rise + margin, each.fall - margin);
        const burst_view gap = between(x, before.fall + margin, each.rise - margin);
        on += lag_product(top, 0).real(), on_count += top.size;
        off += lag_product(gap, 0).real(), off_count += gap.size;
        carrier += top.size * each.top * each.top;
        residue += std::abs(train.at((before.fall + each.rise) / 2)) / each.top;
        ripple += std::abs(std::log(each.top / before.top));
    }
    const double pairs = train.pulses.size() - 1;
    const double on_power = on / on_count, off_power = off / off_count;
    return off_count > on_count / 10 && on_power > least_contrast * off_power &&
           carrier / on_count > least_carrier_share * (on_power - off_power) &&
           residue < most_off_amplitude * pairs && ripple < most_ripple * pairs;
}

//! Unlike noise, even behind a narrow filter, a tone stays coherent across a gap.
bool gaps_hold_a_tone(burst_view x, const pulse_train& train)
{
    const size_t lag = std::max(train.width().value / 3, 2.0);
    gr_complex sum = 0;
    float energy = 0;
    for (size_t n = 1; n < train.pulses.size(); n++) {
        const burst_view gap =
            between(x, train.pulses[n - 1].fall + 1, train.pulses[n].rise - 1);
        if (gap.size > lag)
            sum += lag_product(gap, lag),
                energy += lag_product(gap.part(lag, gap.size), 0).real();
    }
    return std::abs(sum) >= 0.3f * energy;
}

//! \p noise is the band's, over a pulse's power.
pulse_train find_pulses(burst_view x, double noise)
{
    // A receiver's filter hides some of the noise from that estimate, so longer ones are
    // tried.
    const size_t longest = std::min(x.size / 8, longest_first_filter);
    pulse_train train(x, std::clamp<double>(wanted_snr * noise, 2, longest));
    for (int tries = 0; tries < 4 && 2 * train.filter() <= longest; tries++) {
        if (train.pulses.size() < fewest_pulses ||
            (train.width().value >= shortest_pulse && is_keyed_carrier(x, train)))
            break;
        train = pulse_train(x, 2 * train.filter());
    }
    // The filter is then set by the pulses, so that the level changes no reading.
    if (const double width = train.width().value; width >= shortest_pulse) {
        const double filter =
            std::max(width / filters_in_a_pulse, std::min(train.filter(), width / 4));
        if (pulse_train matched(x, std::lround(filter));
            matched.width().value > 0 && is_keyed_carrier(x, matched))
            return matched;
    }
    return train;
}

//! Of a long pulse, only as much is read as a short one has, so the payload does not
//! count.
void read_frequencies(burst_view x,
                      const pulse_train& train,
                      double width,
                      modulation& found)
{
    std::vector<burst_view> wholes, halves;
    for (const pulse& each : train.pulses)
        if (each.fall - each.rise > 0.85 * width) {
            const burst_view top =
                between(x, each.rise + 0.1 * width, each.rise + 0.9 * width);
            if (top.size < 4)
                continue;
            wholes.push_back(top);
            halves.insert(
                halves.end(),
                { top.part(0, top.size / 2), top.part(top.size / 2, top.size) });
        }
    const auto frequencies = tone_frequencies(wholes), parts = tone_frequencies(halves);
    std::vector<reading> changes;
    for (size_t n = 0; n < parts.size(); n += 2)
        changes.push_back({ parts[n + 1].value - parts[n].value });
    found.carrier = robust_mean(frequencies);
    found.pulse_chirp = robust_mean(changes);
    found.turn_on = settling(frequencies, 2, found.carrier);
}

//! A ramp of length t leaves t / 8 of area outside its middle, and lacks as much inside.
estimate read_edges(const pulse_train& train)
{
    std::vector<reading> times;
    const double reach = train.filter() / 2;
    for (const pulse& each : train.pulses) {
        double lacking = 0;
        for (const auto& [time, inwards] :
             { std::pair{ each.rise, reach }, { each.fall, -reach } }) {
            const gr_complex inside = train.at(time + inwards),
                             outside = train.at(time - inwards);
            // Along the pulse's phase, noise averages out.
            const float step =
                ((inside - outside) * std::conj(inside)).real() / std::abs(inside);
            lacking += 1 - step / each.top;
        }
        times.push_back({ 2 * train.filter() * lacking });
    }
    return robust_mean(times);
}

//! What is left of the carrier just after each pulse, over the pulse.
void read_leakage(burst_view x,
                  const pulse_train& train,
                  double width,
                  double offset,
                  modulation& found)
{
    std::vector<reading> in_phase, quadrature;
    for (size_t n = 1; n < train.pulses.size(); n++) {
        const double fall = train.pulses[n - 1].fall;
        const double end = std::min(train.pulses[n].rise - 0.2 * width, fall + 2 * width);
        const burst_view on = between(x, fall - 0.9 * width, fall - 0.1 * width);
        const burst_view off = between(x, fall + 0.2 * width, end);
        if (!on.size || !off.size)
            continue;
        const double apart = (off.data - on.data) + (double(off.size) - on.size) / 2;
        const gr_complex ratio = mean_of(off) / mean_of(on) * phasor(-offset * apart);
        in_phase.push_back({ ratio.real(), double(off.size) });
        quadrature.push_back({ ratio.imag(), double(off.size) });
    }
    found.leakage_i = robust_mean(in_phase);
    found.leakage_q = robust_mean(quadrature);
}

} // namespace

bool read_keyed_amplitude(burst_view x, modulation& found, bool may_be_fsk)
{
    // A carrier keeps its correlation over longer lags, and noise does not.
    const auto correlation = [&](size_t lag) {
        return lag_product(x, lag) / float(x.size);
    };
    const float first = std::abs(correlation(1)), share = std::abs(correlation(3));
    if (first < 0.25f || share < 0.55f * first || std::abs(correlation(2)) < 0.6f * first)
        return false;
    double rough = found.carrier.value;
    for (size_t lag = 4; lag <= 64 && std::abs(correlation(lag)) > share / 2; lag *= 4)
        rough += cycles(correlation(lag) * phasor(-rough * lag)) / lag;
    const samples shifted = shifted_down(x, rough);
    const burst_view baseband = view_of(shifted);

    // The kurtosis grows as the share of the time that the carrier is on falls.
    const double signal =
        std::clamp(2.0 * std::abs(correlation(2)) - std::abs(correlation(4)), 0.1, 1.0);
    const pulse_train train =
        find_pulses(baseband, (1 - signal) / (signal * found.kurtosis));
    found.is_bare_carrier = std::abs(correlation(23)) > 0.6f * share;
    if (train.pulses.size() < fewest_pulses)
        return false;

    std::vector<edge> edges;
    for (const pulse& each : train.pulses)
        edges.insert(edges.end(), { { each.rise, true }, { each.fall, false } });
    const estimate width = train.width(), period = shortest_group(periods(edges));
    if (!(width.value >= shortest_pulse && period.value > 0 &&
          is_keyed_carrier(baseband, train)))
        return false;

    if (may_be_fsk && gaps_hold_a_tone(baseband, train))
        return false;

    found.pulse_width = width;
    found.symbol_rate = reciprocal(period);
    read_frequencies(baseband, train, width.value, found);
    const estimate edge_time = read_edges(train);
    if (found.clipping <= most_clipping) {
        found.edge_time = edge_time;
        read_leakage(baseband, train, width.value, found.carrier.value, found);
    } else {
        // The harder a pulse clips, the further down its edges half of its top lies.
        found.pulse_width.error = std::hypot(width.error, edge_time.value / 4);
    }
    found.carrier.value += rough;
    return true;
}

} // namespace gr::rffi

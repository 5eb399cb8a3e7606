// SPDX-License-Identifier: GPL-3.0-or-later
#include "burst_finder.h"

#include <cmath>
#include <utility>

namespace gr::rffi {
namespace {

constexpr int64_t slice_samples = slice_frames * frame_hop; // at the channel's rate
constexpr int64_t fewest_survey_slices = 16;
constexpr int64_t longest_survey = 1 << 22; // of the stream's samples
constexpr float rail_ratio = 1000;   // the power of 16 steps, over that of a flicker
constexpr float dc_step = 1.0f / 64; // of the way, in each quiet slice

//! The channel's rate is the stream's over a power of two.
int bins_for(double decimation) { return channel_bins << int(std::log2(decimation)); }

int64_t frames_in(double seconds, double rate, double decimation)
{
    return std::ceil(seconds * rate * decimation / (bins_for(decimation) / 2));
}

gr_complex median_of(const std::vector<gr_complex>& values)
{
    const auto of_part = [&](auto part) {
        std::vector<float> parts(values.size());
        std::transform(values.begin(), values.end(), parts.begin(), part);
        std::nth_element(parts.begin(), parts.begin() + parts.size() / 2, parts.end());
        return parts[parts.size() / 2];
    };
    return { of_part([](gr_complex x) { return x.real(); }),
             of_part([](gr_complex x) { return x.imag(); }) };
}

//! From the quietest quarter of the slices, since a burst may have power at the centre.
gr_complex dc_of(const gr_complex* samples, int64_t slices, int64_t length)
{
    std::vector<gr_complex> means;
    for (int64_t slice = 0; slice < slices; slice++)
        means.push_back(finite_mean(samples + slice * length, length));
    const gr_complex rough = median_of(means);
    std::vector<std::pair<float, int64_t>> powers;
    for (int64_t slice = 0; slice < slices; slice++)
        powers.emplace_back(
            std::fmin(measure(samples + slice * length, length, rough).power, INFINITY),
            slice);
    std::sort(powers.begin(), powers.end());
    std::vector<gr_complex> quiet;
    for (int64_t n = 0; n <= slices / 4; n++)
        quiet.push_back(means[powers[n].second]);
    return median_of(quiet);
}

bool is_finite(const std::vector<float>& power)
{
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t bin = 0; bin < power.size(); bin++)
        sum += power[bin];
    return sum < 1e30f;
}

} // namespace

burst_finder::burst_finder(const sample_buffer& buffer,
                           window_queue& queue,
                           double rate,
                           double decimation)
    : d_buffer(buffer), d_queue(queue), d_first(buffer.end()),
      d_frames(bins_for(decimation)),
      d_traces({ queue, d_frames.bins(), decimation },
               d_frames.bins(),
               frames_in(keyed_gap_seconds, rate, decimation),
               frames_in(longest_burst_seconds, rate, decimation)),
      d_survey_slices(std::clamp<int64_t>(longest_survey / d_frames.stride(),
                                          fewest_survey_slices,
                                          survey_length / slice_samples))
{
}

void burst_finder::advance()
{
    if (!d_floor && received() >= d_survey_slices * d_frames.stride())
        survey(d_survey_slices);
    while (d_floor && (d_slice + 1) * d_frames.stride() <= received())
        read_slice();
}

void burst_finder::finish(bool whole_file)
{
    if (received() == 0)
        return;
    bool may_be_ready_cut = false;
    if (!d_floor) {
        const auto whole_band = survey_floor(d_buffer.at(d_first), received());
        const int64_t slices = received() / d_frames.stride();
        may_be_ready_cut = whole_file && !(whole_band && whole_band->shows_floor());
        // What looks like noise in the whole band may still hide a narrow burst.
        if (may_be_ready_cut &&
            !(whole_band && whole_band->gaussian && slices >= fewest_survey_slices))
            return queue_whole(0, received());
        survey(std::max<int64_t>(slices, 1));
    }
    while (d_slice * d_frames.stride() - d_frames.bins() / 2 < received())
        read_slice();
    end_traces(true);
    if (may_be_ready_cut && !d_traces.has_found_any())
        queue_whole(0, received());
}

uint64_t burst_finder::needed_from() const
{
    return d_first +
           std::max<int64_t>(d_slice * d_frames.stride() - d_frames.bins() / 2, 0);
}

// Beyond the stretch's ends, the receiver is taken to give only its DC.
const gr_complex* burst_finder::samples_of(int64_t slice)
{
    const int64_t end = (slice + 1) * d_frames.stride();
    const int64_t start = end - d_frames.stride() - d_frames.bins() / 2;
    if (start >= 0 && end <= received())
        return d_buffer.at(d_first + start);
    d_padded.assign(end - start, d_dc);
    const int64_t first = std::max<int64_t>(start, 0), last = std::min(end, received());
    std::copy_n(d_buffer.at(d_first + first), last - first, &d_padded[first - start]);
    return d_padded.data();
}

void burst_finder::survey(int64_t slices)
{
    const int64_t count = std::min(d_frames.stride(), received());
    d_dc = dc_of(d_buffer.at(d_first), slices, count);
    d_quantisation_power = quantisation_power(
        d_buffer.at(d_first), std::min<int64_t>(received(), survey_length));

    // Clipping presses the noise down, so such slices are a last resort.
    std::vector<std::vector<float>> powers, clipped;
    for (int64_t slice = 0; slice < slices; slice++) {
        const gr_complex* samples = samples_of(slice);
        d_frames.transform(slice, samples, d_dc);
        if (is_finite(d_frames.power()))
            (rail_of(samples, count).is_clipping(count) ? clipped : powers)
                .push_back(d_frames.power());
    }
    if (powers.size() < fewest_survey_slices / 4)
        powers.insert(powers.end(), clipped.begin(), clipped.end());
    if (powers.empty())
        powers.emplace_back(d_frames.bins());
    const float least = std::max(d_quantisation_power, rounding_power(d_dc));
    d_floor.emplace(powers, least / d_frames.bins());
}

void burst_finder::read_slice()
{
    const gr_complex* samples = samples_of(d_slice);
    d_frames.transform(d_slice, samples, d_dc);
    const std::vector<float>& power = d_frames.power();
    const int64_t stride = d_frames.stride();
    if (!is_finite(power)) {
        end_traces(true);
        // One burst stands for the damage, and gets a verdict that says so.
        if (!std::exchange(d_was_damaged, true))
            queue_whole(needed_from() - d_first,
                        std::min((d_slice + 1) * stride, received()));
        d_frames.transform(d_slice++, std::vector<gr_complex>(2 * stride).data(), 0);
        return;
    }
    d_was_damaged = false;

    d_floor->meet(power);
    for (const peak& found : find_peaks(power, *d_floor))
        d_traces.take(d_slice, found, power, *d_floor);
    samples += d_frames.bins() / 2;
    d_rails = { d_rails[1], d_traces.open().empty() ? rail{} : rail_of(samples, stride) };
    std::vector<bin_range> in_use;
    for (trace& each : d_traces.open()) {
        each.record(d_slice, d_frames, *d_floor, d_rails);
        in_use.push_back(each.shape.band.widened(2));
    }
    if (!d_rails[1].is_clipping(stride))
        d_floor->follow(power, in_use);

    const bin_range centre{ d_frames.bins() / 2, d_frames.bins() / 2 + 1 };
    // FSK's carrier can leak between its tones, where no trace lies.
    const auto is_near = [&](bin_range band) {
        return band.gap_to(centre) < channel_bins / 2;
    };
    if (power[centre.low] < hot_ratio * d_floor->at(centre.low) &&
        std::none_of(in_use.begin(), in_use.end(), is_near))
        d_dc += dc_step * d_frames.mean();
    d_slice++;
    end_traces(false);
}

void burst_finder::end_traces(bool all)
{
    const int64_t samples = received() * channel_bins / d_frames.bins();
    // A signal that never leaves would hide all others, so it becomes the floor.
    for (const bin_range band : d_traces.end_traces(d_slice * slice_frames, samples, all))
        d_floor->absorb(d_frames.power(), band.widened(channel_bins / 8));
}

// A few steps of a converter take their extreme often, but are far from its rails.
rail burst_finder::rail_of(const gr_complex* samples, int64_t count) const
{
    const rail found = find_rail(samples, count);
    return found.size * found.size > rail_ratio * d_quantisation_power ? found : rail{};
}

void burst_finder::queue_whole(int64_t start, int64_t end)
{
    isolated_burst whole;
    whole.start = start;
    whole.samples.assign(d_buffer.at(d_first + start), d_buffer.at(d_first + end));
    whole.dc = finite_mean(whole.samples.data(), whole.samples.size());
    d_queue.add_isolated(std::move(whole));
}

} // namespace gr::rffi

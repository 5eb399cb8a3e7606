// SPDX-License-Identifier: GPL-3.0-or-later
#include "cutter.h"
#include "../modulation/baseband.h"
#include "../occupied_band.h"

namespace gr::rffi {
namespace {

constexpr int64_t edge_frames = 2; // on each side of a span's edge, where the true one is
constexpr float edge_depth = 16;   // the power ratio to its level at which a burst begins
constexpr size_t longest_lone_pulse = 1024; // samples

//! Whether it is a receiver's DC, on its way back after a burst.
bool is_swing_of_dc(burst_view x, double shift)
{
    constexpr size_t lag = channel_bins;
    return std::abs(shift) < 4 && x.size > 2 * lag &&
           lag_product(x, lag).real() / (x.size - lag) >
               0.7f * lag_product(x, 0).real() / x.size;
}

float clipping_in(const patch& around, frame_range frames, int64_t samples)
{
    rail all;
    for (int64_t frame = frames.first; frame < frames.end + slice_frames - 1;
         frame += slice_frames)
        if (const size_t slice = (frame - around.first_frame) / slice_frames;
            slice < around.rails.size())
            all.add(around.rails[slice]);
    return all.share_of(samples);
}

} // namespace

cutter::cutter(window_queue& queue, int bins, double decimation)
    : d_queue(queue), d_bins(bins), d_decimation(decimation)
{
}

void cutter::cut(const trace& heard,
                 const span& burst,
                 const std::vector<const outline*>& neighbours,
                 int64_t samples)
{
    const patch& around = heard.around;
    const int step = d_bins / channel_bins;
    const bin_range searched = heard.shape.band.widened(1).within(around.bins);
    const auto [low, high] = occupied_band(around.excess(burst.frames, searched));
    const bin_range band{ searched.low + int(low), searched.low + int(std::ceil(high)) };
    const passband pass = passband_for(around, burst, band, neighbours);
    const frame_range frames =
        burst.frames.widened(edge_frames + 1).within(around.frames());
    const std::vector<gr_complex> x = synthesise(around, frames, pass);

    // The bins in which the gain falls let through as much as one on each side.
    const int open_bins = pass.bins.widened(1).within(around.bins).width();
    const float noise = around.usual_floor * open_bins;
    const int64_t origin = frames.first * frame_hop;
    const int64_t least = std::max<int64_t>(heard.cut_at - origin, 0);
    const int64_t most = std::min<int64_t>(x.size(), samples - origin);
    const auto place = [&](int64_t frame) {
        return std::clamp<int64_t>(
            frame * frame_hop - origin, least, std::max(least, most));
    };
    const auto edge = [&](int64_t outside, int64_t inside, float level) {
        const float divide =
            std::max(level / edge_depth, std::min(2.5f * noise, noise + level / 3));
        return place(inside) +
               likeliest_edge(
                   x.data() + place(inside), place(outside) - place(inside), 0, divide);
    };
    const int64_t start =
        edge(frames.first, burst.frames.first + edge_frames, burst.first_level);
    const int64_t end = std::max(
        edge(frames.end, burst.frames.end - 1 - edge_frames, burst.last_level), start);

    const burst_view own = view_of(x).part(start, end);
    const double shift = pass.centre - d_bins / 2; // in bins
    if (burst.is_unbroken && own.size <= longest_lone_pulse &&
        is_plain_carrier(own.data, own.size, 0, noise))
        return d_queue.count_too_short();
    if (burst.is_unbroken && is_swing_of_dc(own, band.centre() - d_bins / 2))
        return;

    isolated_burst found;
    found.start = (origin + start) * step;
    found.decimation = d_decimation;
    found.shift = shift / d_bins;
    found.band = { (searched.low + low - 0.5) / d_bins - 0.5,
                   (searched.low + high - 0.5) / d_bins - 0.5 };
    found.floor_power = around.usual_floor * channel_bins * step / d_decimation;
    found.passband = std::min(open_bins * d_decimation / d_bins, 1.0);
    found.clipping = clipping_in(around, burst.frames, own.size * step);
    if (d_decimation == step) {
        found.samples.assign(own.data, own.data + own.size);
    } else {
        if (!d_resampler)
            d_resampler.emplace(d_decimation / step);
        d_resampler->push(own.data, own.size, true, found.samples);
    }
    d_queue.add_isolated(std::move(found));
}

} // namespace gr::rffi

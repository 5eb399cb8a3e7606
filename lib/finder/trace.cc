// SPDX-License-Identifier: GPL-3.0-or-later
#include "trace.h"

#include <numeric>

namespace gr::rffi {
namespace {

constexpr size_t usual_frames = 512; // of a trace, so that few are moved as they grow

//! The first peak may be at either edge of a signal that is as wide as the channel.
bin_range patch_about(int centre, int bins)
{
    const int width = std::min(2 * channel_bins, bins);
    const int low = std::clamp(centre - width / 2, 0, bins - width);
    return { low, low + width };
}

float power_of(const gr_complex* cells, int count)
{
    const auto* parts = reinterpret_cast<const float*>(cells);
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int n = 0; n < 2 * count; n++)
        sum += parts[n] * parts[n];
    return sum;
}

} // namespace

outline outline::part(frame_range frames) const
{
    const frame_range about = frames.widened(slice_frames).within(kept());
    const auto place = [this](int64_t frame) {
        return envelope.begin() + (frame - first_frame);
    };
    const float most = *std::max_element(place(frames.first), place(frames.end));
    return { band,
             frames,
             most,
             noise,
             is_clipped,
             about.first,
             { place(about.first), place(about.end) } };
}

float patch::floor_in(bin_range band) const
{
    const auto first = floor.begin() + (band.low - bins.low);
    return std::accumulate(first, first + band.width(), 0.0f);
}

float patch::power_in(int64_t frame, bin_range band) const
{
    return power_of(&cells[(frame - first_frame) * bins.width() + band.low - bins.low],
                    band.width());
}

std::vector<float> patch::excess(frame_range frames, bin_range band) const
{
    std::vector<float> powers(band.width());
    for (int64_t frame = frames.first; frame < frames.end; frame++)
        for (int n = 0; n < band.width(); n++)
            powers[n] += std::norm(at(frame, band.low + n));
    for (int n = 0; n < band.width(); n++)
        powers[n] = powers[n] / frames.length() - floor[band.low + n - bins.low];
    return powers;
}

trace::trace(int64_t slice, bin_range band, const bin_floor& floor, int bins)
    : unbroken_since(slice * slice_frames), d_reach(band), d_energy(band.width())
{
    const int64_t first = std::max<int64_t>(slice - 1, 0) * slice_frames;
    shape = { band, { unbroken_since, unbroken_since }, 0, 0, false, first, {} };
    around = {
        patch_about(band.centre(), bins), first, {}, {}, floor.usual_before(), {}
    };
    around.cells.reserve(usual_frames * around.bins.width());
    for (int bin = around.bins.low; bin < around.bins.high; bin++)
        around.floor.push_back(floor.before(bin));
}

void trace::hear(int64_t slice,
                 peak found,
                 const std::vector<float>& power,
                 const bin_floor& floor)
{
    shape.heard.end = (slice + 1) * slice_frames;
    widen_to(found.band);
    for (int bin = found.band.low; bin < found.band.high; bin++)
        d_energy[bin - d_reach.low] += power[bin] - floor.at(bin);
    find_band();
}

void trace::record(int64_t slice,
                   const spectrogram& frames,
                   const bin_floor& floor,
                   const std::array<rail, 2>& rails)
{
    shape.is_clipped |=
        shape.heard.end > slice * slice_frames && rails[1].is_clipping(frames.stride());
    shape.noise = 0;
    for (int bin = shape.band.low; bin < shape.band.high; bin++)
        shape.noise += floor.at(bin);
    for (int64_t n = shape.kept().end; n < (slice + 1) * slice_frames; n++) {
        const gr_complex* frame = frames.frame(n);
        around.cells.insert(
            around.cells.end(), frame + around.bins.low, frame + around.bins.high);
        shape.envelope.push_back(power_of(frame + shape.band.low, shape.band.width()) -
                                 shape.noise);
        shape.level = std::max(shape.level, shape.envelope.back());
        if (n % slice_frames == 0)
            around.rails.push_back(rails[n / slice_frames == slice]);
    }
}

void trace::join(trace&& other)
{
    if (other.shape.first_frame < shape.first_frame)
        std::swap(*this, other);
    // The older one's patch is kept, unless it began with a click far from the signal.
    const bin_range signal = other.shape.band;
    if (signal.within(around.bins).width() < signal.width() &&
        signal.within(other.around.bins).width() == signal.width() &&
        shape.band.within(other.around.bins).width() >=
            shape.band.within(around.bins).width())
        std::swap(*this, other);
    // Where their bands overlap, both envelopes hold the same power.
    const bool is_apart = shape.band.gap_to(other.shape.band) >= 0;
    for (size_t n = 0; n < shape.envelope.size(); n++) {
        const float more = other.shape.at(shape.first_frame + n);
        float& own = shape.envelope[n];
        own = is_apart ? own + more : std::max(own, more);
        shape.level = std::max(shape.level, own);
    }
    shape.noise += other.shape.noise;
    shape.is_clipped |= other.shape.is_clipped;
    shape.heard = shape.heard.hull(other.shape.heard);
    shape.heard.first = std::max(shape.heard.first, shape.first_frame);
    cut_at = std::max(cut_at, other.cut_at);
    widen_to(other.d_reach);
    for (int n = 0; n < other.d_reach.width(); n++)
        d_energy[other.d_reach.low - d_reach.low + n] += other.d_energy[n];
    find_band();
}

void trace::forget_before(int64_t frame)
{
    const int64_t slices = (frame - shape.first_frame) / slice_frames;
    const auto drop = [slices](auto& values, int64_t in_a_slice) {
        values.erase(values.begin(), values.begin() + slices * in_a_slice);
    };
    drop(shape.envelope, slice_frames);
    drop(around.cells, slice_frames * around.bins.width());
    drop(around.rails, 1);
    cut_at = frame * frame_hop;
    around.first_frame = shape.first_frame += slices * slice_frames;
    shape.heard = { shape.first_frame, std::max(shape.heard.end, shape.first_frame + 1) };
}

bool trace::is_narrow() const { return concentration(d_energy) >= carrier_concentration; }

void trace::widen_to(bin_range bins)
{
    const bin_range reach = d_reach.hull(bins);
    d_energy.insert(d_energy.begin(), d_reach.low - reach.low, 0);
    d_energy.resize(reach.width());
    d_reach = reach;
}

void trace::find_band()
{
    const float least = *std::max_element(d_energy.begin(), d_energy.end()) / band_depth;
    shape.band = d_reach;
    while (d_energy[shape.band.low - d_reach.low] < least)
        shape.band.low++;
    while (d_energy[shape.band.high - 1 - d_reach.low] < least)
        shape.band.high--;
}

float concentration(const std::vector<float>& spectrum)
{
    float sum = 0, five = 0, most = 0;
    for (size_t n = 0; n < spectrum.size(); n++) {
        sum += spectrum[n];
        five += spectrum[n] - (n >= 5 ? spectrum[n - 5] : 0);
        most = std::max(most, five);
    }
    return most / sum;
}

} // namespace gr::rffi

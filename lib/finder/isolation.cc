// SPDX-License-Identifier: GPL-3.0-or-later
#include "isolation.h"
#include "../planned_fft.h"

#include <array>
#include <cmath>

namespace gr::rffi {
namespace {

// Power ratios of a burst to what may come through with it.
constexpr float wanted_snr = 20, wanted_sir = 1000;
//! The gains beside a passband. A steeper edge would ring for longer than a frame.
constexpr std::array<float, 3> roll_off = { 0.85f, 0.5f, 0.15f };
constexpr int half_channel = channel_bins / 2;

//! By least squares: w / (w^2 + w'^2), where w' is the overlapping frame's taper.
std::vector<float> synthesis_taper()
{
    const std::vector<float> w = hann(channel_bins);
    std::vector<float> taper(channel_bins);
    for (int n = 0; n < channel_bins; n++)
        taper[n] = std::sqrt(3.0f / 8) * w[n] / (w[n] * w[n] + (1 - w[n]) * (1 - w[n]));
    return taper;
}

} // namespace

passband passband_for(const patch& around,
                      const span& burst,
                      bin_range band,
                      const std::vector<const outline*>& neighbours)
{
    // Halfway to a neighbour, where its key clicks are about as weak as the burst's own.
    int room = channel_bins;
    for (const outline* each : neighbours)
        if (each->heard.overlaps(burst.frames) && each->level * wanted_sir > burst.level)
            room = std::min(room, std::max(each->band.gap_to(band) / 2 - 1, 0));

    const bool is_whole_band = around.bins.width() == channel_bins;
    const int widest = is_whole_band
                           ? channel_bins
                           : half_channel - roll_off.size() - 1 - band.width() / 2;
    int margin = std::min(0, widest);
    for (; margin < std::min(room, widest); margin++) {
        const bin_range wider =
            band.widened(margin + 1 + roll_off.size()).within(around.bins);
        float tones = 0;
        for (int bin = wider.low; bin < wider.high; bin++)
            if (bin < band.low || bin >= band.high)
                tones += std::max(around.floor_in({ bin, bin + 1 }) -
                                      tone_ratio * around.usual_floor,
                                  0.0f);
        if (wider.width() * around.usual_floor * wanted_snr > burst.level ||
            tones * wanted_sir > burst.level)
            break;
    }
    if (margin == channel_bins)
        return { half_channel, around.bins };
    return { band.centre(), band.widened(margin) };
}

std::vector<gr_complex> synthesise(const patch& around, frame_range frames, passband pass)
{
    static const std::vector<float> taper = synthesis_taper();
    const bin_range channel{ pass.centre - half_channel, pass.centre + half_channel };
    const bin_range used =
        pass.bins.widened(roll_off.size()).within(around.bins).within(channel);
    std::array<float, channel_bins> gains;
    for (int bin = used.low; bin < used.high; bin++) {
        const int beyond = pass.bins.gap_to({ bin, bin + 1 });
        gains[bin - used.low] = beyond < 0 ? 1 : roll_off[beyond];
    }

    auto& fft = planned_fft<gr::fft::fft_complex_rev>(channel_bins);
    std::fill_n(fft.get_inbuf(), channel_bins, 0);
    std::vector<gr_complex> samples((frames.length() + 1) * frame_hop);
    for (int64_t frame = frames.first; frame < frames.end; frame++) {
        // Each frame's phase counts from its own start, which is half a frame later.
        const float sign = pass.centre * (frame + 1) % 2 ? -1 : 1;
        for (int bin = used.low; bin < used.high; bin++)
            fft.get_inbuf()[(bin - pass.centre + channel_bins) % channel_bins] =
                around.at(frame, bin) * (sign * gains[bin - used.low]);
        fft.execute();
        const gr_complex* tapered = fft.get_outbuf();
        gr_complex* sums = &samples[(frame - frames.first) * frame_hop];
        for (int n = 0; n < channel_bins; n++)
            sums[n] += tapered[n] * taper[n];
    }
    return { samples.begin() + frame_hop, samples.end() - frame_hop };
}

} // namespace gr::rffi

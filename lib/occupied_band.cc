// SPDX-License-Identifier: GPL-3.0-or-later
#include "occupied_band.h"
#include "finder/spectrogram.h"
#include "planned_fft.h"

#include <cmath>
#include <numeric>

namespace gr::rffi {
namespace {

constexpr double share_outside = 0.01; // on each side
// Enough to see the band, and few enough to cost little beside the reading of a burst.
constexpr size_t most_frames = 12, samples_for_a_frame = 256;

//! How far in, from the start of the range, the sum reaches \p power.
template <typename Iterator>
double distance_to(Iterator first, Iterator end, double power)
{
    for (Iterator each = first; each != end; power -= *each++)
        if (*each >= power)
            return (each - first) + power / *each;
    return 0;
}

} // namespace

band_edges occupied_band(const std::vector<float>& excess)
{
    const double outside =
        share_outside * std::accumulate(excess.begin(), excess.end(), 0.0);
    if (outside > 0) {
        const band_edges found{
            distance_to(excess.begin(), excess.end(), outside),
            excess.size() - distance_to(excess.rbegin(), excess.rend(), outside)
        };
        if (found.low < found.high)
            return found;
    }
    return { 0, double(excess.size()) };
}

std::vector<float>
rough_spectrum(const gr_complex* samples, size_t count, gr_complex dc, size_t frames)
{
    static const std::vector<float> taper = hann(channel_bins);
    std::vector<float> power(channel_bins);
    if (count < channel_bins)
        return power;
    auto& fft = planned_fft(channel_bins);
    gr_complex* tapered = fft.get_inbuf();
    const gr_complex* spectrum = fft.get_outbuf();
    const float scale = 8 / (3.0f * channel_bins * channel_bins * frames);
    for (size_t frame = 0; frame < frames; frame++) {
        // Steps of the golden ratio cannot fall in step with the signal's period.
        const double share = std::fmod(0.5 + 0.618034 * frame, 1);
        const gr_complex* first = samples + size_t(share * (count - channel_bins));
        for (int n = 0; n < channel_bins; n++)
            tapered[n] = (first[n] - dc) * taper[n];
        fft.execute();
        for (int k = 0; k < channel_bins; k++)
            power[k] += std::norm(spectrum[k]) * scale;
    }
    std::rotate(power.begin(), power.begin() + channel_bins / 2, power.end());
    return power;
}

bool have_one_shape(const std::vector<float>& one, const std::vector<float>& other)
{
    constexpr int parts = 8, width = channel_bins / parts;
    float lowest = INFINITY, mean = 0;
    for (int part = 0; part < parts; part++) {
        float above = 0, below = 0;
        // One part lies across the band's edges, where even OFDM is quiet.
        for (int bin = part * width + width / 2; bin < (part + 1) * width + width / 2;
             bin++)
            above += one[bin % channel_bins], below += other[bin % channel_bins];
        lowest = std::min(lowest, above / below), mean += above / below / parts;
    }
    return lowest > mean / 2;
}

band_edges
occupied_band(const gr_complex* samples, size_t count, gr_complex dc, float floor_power)
{
    const size_t frames = std::min(count / samples_for_a_frame + 1, most_frames);
    std::vector<float> excess = rough_spectrum(samples, count, dc, frames);
    // With so few frames, noise is shut out only by a margin.
    for (float& each : excess)
        each = std::max(each - 3 * std::fmax(floor_power, 0.0f) / channel_bins, 0.0f);
    const auto [low, high] = occupied_band(excess);
    return { (low - 0.5) / channel_bins - 0.5, (high - 0.5) / channel_bins - 0.5 };
}

} // namespace gr::rffi

// SPDX-License-Identifier: GPL-3.0-or-later
#include "spectrogram.h"
#include "../lanes.h"
#include "../planned_fft.h"

#include <gnuradio/fft/window.h>

#include <cmath>

namespace gr::rffi {
namespace {

//! The gain from a constant to the middle bin. Each bin beside that has minus half.
const float dc_gain = 0.5 / std::sqrt(3.0 / 8);

//! For I and Q. Every other sign is changed, which puts the lowest frequency in bin 0.
std::vector<float> analysis_taper(int bins)
{
    const std::vector<float> shape = hann(bins);
    std::vector<float> taper(2 * bins);
    for (int n = 0; n < 2 * bins; n++)
        taper[n] = shape[n / 2] * (n / 2 % 2 ? -1 : 1) / (bins * std::sqrt(3.0 / 8));
    return taper;
}

// VOLK's kernel for this can leave the thread flushing subnormals to zero.
ALSO_FOR_AVX2 void
apply_taper(const gr_complex* samples, const std::vector<float>& taper, gr_complex* out)
{
    const auto* parts = reinterpret_cast<const float*>(samples);
    auto* tapered = reinterpret_cast<float*>(out);
#pragma omp simd
    for (size_t n = 0; n < taper.size(); n++)
        tapered[n] = parts[n] * taper[n];
}

ALSO_FOR_AVX2 void
keep_frame(const gr_complex* spectrum, int bins, gr_complex* kept, float* power)
{
#pragma omp simd
    for (int k = 0; k < bins; k++) {
        const float i = spectrum[k].real(), q = spectrum[k].imag();
        kept[k].real(i), kept[k].imag(q);
        power[k] += (i * i + q * q) * (1.0f / slice_frames);
    }
}

} // namespace

std::vector<float> hann(int length)
{
    std::vector<float> taper = gr::fft::window::hann(length + 1);
    taper.pop_back();
    return taper;
}

spectrogram::spectrogram(int bins)
    : d_bins(bins), d_taper(analysis_taper(bins)), d_frames(2 * slice_frames * bins),
      d_power(bins)
{
}

void spectrogram::transform(int64_t slice, const gr_complex* samples, gr_complex dc)
{
    auto& fft = planned_fft(d_bins);
    const gr_complex in_middle = dc * dc_gain;
    d_mean = 0;
    gr_complex* middle = fft.get_outbuf() + d_bins / 2;
    std::fill(d_power.begin(), d_power.end(), 0);
    for (int n = 0; n < slice_frames; n++) {
        apply_taper(samples + n * d_bins / 2, d_taper, fft.get_inbuf());
        fft.execute();
        middle[0] -= in_middle;
        middle[-1] += in_middle / 2.0f, middle[1] += in_middle / 2.0f;
        d_mean += middle[0] / (dc_gain * slice_frames);
        keep_frame(fft.get_outbuf(),
                   d_bins,
                   &d_frames[place_of(slice * slice_frames + n)],
                   d_power.data());
    }
}

} // namespace gr::rffi

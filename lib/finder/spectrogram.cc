// SPDX-License-Identifier: GPL-3.0-or-later
#include "spectrogram.h"
#include "../lanes.h"
#include "../planned_fft.h"

#include <gnuradio/fft/window.h>
#include <volk/volk.h>

#include <cmath>

namespace gr::rffi {
namespace {

//! With every other sign changed, which puts the lowest frequency in bin 0.
std::vector<float> analysis_taper(int bins)
{
    std::vector<float> taper = hann(bins);
    for (int n = 0; n < bins; n++)
        taper[n] *= (n % 2 ? -1 : 1) / (bins * std::sqrt(3.0 / 8));
    return taper;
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
    // Through the taper, the DC falls into three bins.
    const gr_complex in_middle = dc * float(0.5 / std::sqrt(3.0 / 8));
    gr_complex* middle = fft.get_outbuf() + d_bins / 2;
    std::fill(d_power.begin(), d_power.end(), 0);
    for (int n = 0; n < slice_frames; n++) {
        volk_32fc_32f_multiply_32fc(
            fft.get_inbuf(), samples + n * d_bins / 2, d_taper.data(), d_bins);
        fft.execute();
        middle[0] -= in_middle;
        middle[-1] += in_middle / 2.0f, middle[1] += in_middle / 2.0f;
        keep_frame(fft.get_outbuf(),
                   d_bins,
                   &d_frames[place_of(slice * slice_frames + n)],
                   d_power.data());
    }
}

} // namespace gr::rffi

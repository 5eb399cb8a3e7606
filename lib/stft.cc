// SPDX-License-Identifier: GPL-3.0-or-later
#include "require_range.h"

#include <gnuradio/fft/window.h>
#include <gnuradio/rffi/stft.h>

#include <algorithm>
#include <cmath>

namespace gr::rffi {

const stft_settings& stft_settings::checked() const
{
    require_range("window_length", window_length, 16, 4096);
    require_range("fft_length", fft_length, 4, window_length);
    require_range("hop", hop, 1, window_length);
    require_range("the frame's size", frame_size(), 1, 1 << 18);
    return *this;
}

stft::stft(const stft_settings& settings)
    : d_settings(settings.checked()), d_fft(settings.fft_length),
      d_taper(fft::window::hann(settings.fft_length + 1)),
      d_spectra(settings.frame_size())
{
    // One point longer and cut, the symmetric taper is the periodic one.
    d_taper.pop_back();
    for (float& value : d_taper)
        value *= 2.0f / settings.fft_length;
}

void stft::transform(const gr_complex* windows, float* frames, size_t count)
{
    const int bins = d_settings.fft_length, columns = d_settings.columns();
    const int negative = bins / 2, positive = bins - negative;
    gr_complex* tapered = d_fft.get_inbuf();
    const gr_complex* spectrum = d_fft.get_outbuf();
    for (size_t n = 0; n < count; n++) {
        const gr_complex* window = windows + n * d_settings.window_length;
        for (int column = 0; column < columns; column++) {
            for (int i = 0; i < bins; i++)
                tapered[i] = window[column * d_settings.hop + i] * d_taper[i];
            d_fft.execute();
            for (int row = 0; row < negative; row++)
                d_spectra[row * columns + column] = spectrum[positive + row];
            for (int row = negative; row < bins; row++)
                d_spectra[row * columns + column] = spectrum[row - negative];
        }
        // VOLK's kernels for these steps can leave the thread flushing subnormals to
        // zero.
        std::transform(d_spectra.begin(),
                       d_spectra.end(),
                       frames + n * d_spectra.size(),
                       [](gr_complex z) {
                           return std::sqrt(z.real() * z.real() + z.imag() * z.imag());
                       });
    }
}

} // namespace gr::rffi

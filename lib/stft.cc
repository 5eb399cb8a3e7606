// SPDX-License-Identifier: GPL-3.0-or-later
#include "lanes.h"
#include "require_range.h"

#include <gnuradio/fft/window.h>
#include <gnuradio/rffi/stft.h>

#include <algorithm>
#include <cmath>

namespace gr::rffi {
namespace {

// VOLK's kernels for these steps can leave the thread flushing subnormals to zero.

ALSO_FOR_AVX2 void multiply(const float* a, const float* b, float* product, int count)
{
#pragma omp simd
    for (int n = 0; n < count; n++)
        product[n] = a[n] * b[n];
}

ALSO_FOR_AVX2 void take_magnitudes(const float* pairs, float* magnitudes, int count)
{
#pragma omp simd
    for (int n = 0; n < count; n++)
        magnitudes[n] =
            std::sqrt(pairs[2 * n] * pairs[2 * n] + pairs[2 * n + 1] * pairs[2 * n + 1]);
}

void spread(const float* values, float* out, size_t stride, int count)
{
#pragma GCC unroll 8
    for (int n = 0; n < count; n++)
        out[n * stride] = values[n];
}

} // namespace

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
      d_magnitudes(settings.fft_length), d_frame(settings.frame_size())
{
    // One point longer and cut, the symmetric taper is the periodic one.
    const auto taper = fft::window::hann(settings.fft_length + 1);
    for (int n = 0; n < settings.fft_length; n++)
        d_taper.insert(d_taper.end(), 2, taper[n] * (2.0f / settings.fft_length));
}

void stft::transform(const gr_complex* windows, float* frames, size_t count)
{
    const int bins = d_settings.fft_length, columns = d_settings.columns();
    const int negative = bins / 2, positive = bins - negative;
    auto* tapered = reinterpret_cast<float*>(d_fft.get_inbuf());
    const auto* spectrum = reinterpret_cast<const float*>(d_fft.get_outbuf());
    for (size_t n = 0; n < count; n++) {
        const gr_complex* window = windows + n * d_settings.window_length;
        // Filled a column at a time, which is quick only within the cache.
        float* frame = d_frame.data();
        for (int column = 0; column < columns; column++) {
            multiply(reinterpret_cast<const float*>(window + column * d_settings.hop),
                     d_taper.data(),
                     tapered,
                     2 * bins);
            d_fft.execute();
            take_magnitudes(spectrum, d_magnitudes.data(), bins);
            spread(d_magnitudes.data() + positive, frame + column, columns, negative);
            spread(d_magnitudes.data(),
                   frame + negative * columns + column,
                   columns,
                   positive);
        }
        std::copy(d_frame.begin(), d_frame.end(), frames + n * d_frame.size());
    }
}

} // namespace gr::rffi

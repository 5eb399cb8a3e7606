// SPDX-License-Identifier: GPL-3.0-or-later
#include "lanes.h"
#include "modulation/baseband.h"
#include "require_range.h"

#include <gnuradio/rffi/window_statistics.h>

#include <algorithm>
#include <array>

namespace gr::rffi {
namespace {

constexpr int stride = 4; // samples from one stretch to the next
constexpr int strides_in_a_stretch = window_statistics::stretch / stride;

int checked(int window_length)
{
    require_range("window_length", window_length, 16, 4096);
    return window_length;
}

ALSO_FOR_AVX2 void
to_unit_power(const gr_complex* x, int count, gr_complex* unit, float* power)
{
    const float scale = 1 / std::sqrt(correlate(x, x, count).real() / count + 1e-30f);
#pragma omp simd
    for (int n = 0; n < count; n++) {
        const float i = x[n].real() * scale, q = x[n].imag() * scale;
        unit[n].real(i), unit[n].imag(q);
        power[n] = i * i + q * q;
    }
}

ALSO_FOR_AVX2 void add_power(const gr_complex* spectrum, int count, float* sums)
{
#pragma omp simd
    for (int n = 0; n < count; n++)
        sums[n] += std::norm(spectrum[n]);
}

//! Zeros follow the powers, up to a whole number of lanes and one more.
ALSO_FOR_AVX2 void add_moments(const float* power, int count, double* sums)
{
    wide_lanes squares = {}, cubes = {}, roots = {}, neighbours = {};
    for (int n = 0; n < count; n += lane_count) {
        const wide_lanes some = lanes_at(power + n);
        squares += some * some, cubes += some * some * some;
        neighbours += some * lanes_at(power + n + 1);
        for (size_t lane = 0; lane < lane_count; lane++)
            roots[lane] += std::sqrt(some[lane]);
    }
    sums[0] += lane_sum(squares) / count, sums[1] += lane_sum(cubes) / count;
    sums[2] += lane_sum(roots) / count, sums[3] += lane_sum(neighbours) / (count - 1);
}

//! The mean over the stretches of r |r|^8, where r is a stretch's correlation
//! coefficient.
ALSO_FOR_AVX2 gr_complex repeat_correlation(const gr_complex* x,
                                            const float* power,
                                            int count,
                                            int lag)
{
    const int strides = (count - lag) / stride,
              stretches = strides - strides_in_a_stretch + 1;
    std::array<float, 4096 / stride> real, imaginary, energy;
    for (int n = 0; n < strides; n++) {
        gr_complex sum = 0;
        float both_ends = 0;
        for (int k = n * stride; k < (n + 1) * stride; k++)
            sum += x[k + lag] * std::conj(x[k]), both_ends += power[k + lag] + power[k];
        real[n] = sum.real(), imaginary[n] = sum.imag(), energy[n] = both_ends / 2;
    }
    float sum_real = 0, sum_imaginary = 0;
#pragma omp simd reduction(+ : sum_real, sum_imaginary)
    for (int n = 0; n < stretches; n++) {
        const auto over_stretch = [n](const auto& parts) {
            return parts[n] + parts[n + 1] + parts[n + 2] + parts[n + 3];
        };
        const float scale = 1 / (over_stretch(energy) + 1e-3f);
        const float i = over_stretch(real) * scale, q = over_stretch(imaginary) * scale;
        const float square = i * i + q * q,
                    weight = (square * square) * (square * square);
        sum_real += i * weight, sum_imaginary += q * weight;
    }
    return gr_complex(sum_real, sum_imaginary) / float(stretches);
}

ALSO_FOR_AVX2 void raise(const gr_complex* x, int exponent, samples& raised)
{
    std::copy_n(x, raised.size(), raised.begin());
    while (--exponent)
        for (size_t n = 0; n < raised.size(); n++)
            raised[n] *= x[n];
}

} // namespace

window_statistics::window_statistics(int window_length)
    : d_length(checked(window_length)), d_fft(2 * d_length)
{
}

void window_statistics::measure(const gr_complex* windows,
                                size_t count,
                                int exponent,
                                const std::vector<int>& lags,
                                gr_complex* correlations,
                                float* moments)
{
    require_range("exponent", exponent, 1, 8);
    for (const int lag : lags)
        require_range("a lag", lag, 1, d_length - (exponent == 1 ? stretch : 1));

    gr_complex *const unit = d_fft.get_inbuf(), *const sharp =
                                                    correlations + plain_lags();
    std::fill_n(unit, 2 * d_length, 0);
    std::fill_n(sharp, lags.size(), 0);
    std::vector<float> power(d_length + lane_count), spectrum(2 * d_length);
    samples raised(exponent > 1 ? d_length : 0);
    std::array<double, envelope_moments> moment_sums{};
    for (size_t window = 0; window < count; window++) {
        to_unit_power(windows + window * d_length, d_length, unit, power.data());
        d_fft.execute();
        add_power(d_fft.get_outbuf(), 2 * d_length, spectrum.data());
        add_moments(power.data(), d_length, moment_sums.data());
        if (exponent == 1) {
            for (size_t n = 0; n < lags.size(); n++)
                sharp[n] += repeat_correlation(unit, power.data(), d_length, lags[n]);
            continue;
        }
        raise(unit, exponent, raised);
        const float mean_power =
            lag_product(view_of(raised), 0).real() / d_length + 1e-30f;
        for (size_t n = 0; n < lags.size(); n++)
            sharp[n] += lag_product(view_of(raised), lags[n]) /
                        (mean_power * (d_length - lags[n]));
    }

    // The spectrum is real, so its forward transform is the conjugate of its inverse.
    std::copy(spectrum.begin(), spectrum.end(), unit);
    d_fft.execute();
    const float scale = 1 / (2.0f * d_length * d_length * count);
    for (int lag = 1; lag <= plain_lags(); lag++)
        correlations[lag - 1] = std::conj(d_fft.get_outbuf()[lag]) * scale;
    for (size_t n = 0; n < lags.size(); n++)
        sharp[n] /= count;
    for (int n = 0; n < envelope_moments; n++)
        moments[n] = moment_sums[n] / count;
}

} // namespace gr::rffi

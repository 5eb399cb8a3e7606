// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/fft/fft.h>
#include <gnuradio/rffi/api.h>

#include <vector>

namespace gr::rffi {

//! All in samples.
struct stft_settings {
    int window_length = 768;
    int fft_length = 64;
    int hop = 8; //!< from one transform's start to the next

    int columns() const { return (window_length - fft_length) / hop + 1; }
    int frame_size() const { return fft_length * columns(); }

    //! \throws std::invalid_argument if a setting is out of range
    RFFI_API const stft_settings& checked() const;
};

/*!
 * \brief Windows in, frames out: all that the STFT Framer does, without the scheduler.
 *
 * A frame holds the magnitudes of a two-sided short-time Fourier transform, with a
 * periodic Hann taper and no padding. It has a row for each frequency, lowest first, and
 * a column for each time. A tone of unit amplitude at the centre of a bin gives 1.
 */
class RFFI_API stft
{
public:
    //! \throws std::invalid_argument if a setting is out of range
    explicit stft(const stft_settings& settings);

    void transform(const gr_complex* windows, float* frames, size_t count);

    const stft_settings& settings() const { return d_settings; }

private:
    const stft_settings d_settings;
    fft::fft_complex_fwd d_fft;
    std::vector<float> d_taper; //!< each value twice: for I and Q
    std::vector<float> d_magnitudes, d_frame;
};

} // namespace gr::rffi

// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "bins.h"

#include <gnuradio/gr_complex.h>

#include <vector>

namespace gr::rffi {

/*!
 * The short-time Fourier transform of a stream, a slice at a time.
 *
 * Frames have a Hann taper and overlap by half, so that the samples can be made of them
 * again. They are scaled so that a signal's power is the sum of |X[k]|^2 over its bins.
 */
class spectrogram
{
public:
    explicit spectrogram(int bins);

    int bins() const { return d_bins; }
    //! From one slice to the next, in the stream's samples.
    int64_t stride() const { return slice_frames * d_bins / 2; }

    //! \p samples start half a frame before the slice, and end with it.
    void transform(int64_t slice, const gr_complex* samples, gr_complex dc);

    //! One of the latest slice's frames, or of the slice before.
    const gr_complex* frame(int64_t number) const { return &d_frames[place_of(number)]; }
    //! The mean over the latest slice.
    const std::vector<float>& power() const { return d_power; }
    //! The mean of the latest slice's samples, less the DC.
    gr_complex mean() const { return d_mean; }

private:
    size_t place_of(int64_t frame) const { return frame % (2 * slice_frames) * d_bins; }

    const int d_bins;
    const std::vector<float> d_taper;
    std::vector<gr_complex> d_frames;
    std::vector<float> d_power;
    gr_complex d_mean = 0;
};

//! The periodic Hann taper.
std::vector<float> hann(int length);

} // namespace gr::rffi

// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/gr_complex.h>

#include <vector>

namespace gr::rffi {

struct band_edges {
    double low, high;
};

//! Where 98% of a spectrum's power lies. Value k of \p excess reaches from k to k + 1.
band_edges occupied_band(const std::vector<float>& excess);

//! The power in each of 64 bins, the lowest first, over an even choice of \p frames.
std::vector<float>
rough_spectrum(const gr_complex* samples, size_t count, gr_complex dc, size_t frames);

//! Whether no eighth of the band has under half of the two spectra's usual ratio.
bool have_one_shape(const std::vector<float>& one, const std::vector<float>& other);

//! Of a burst that lies over white noise of \p floor_power, in cycles per sample.
band_edges
occupied_band(const gr_complex* samples, size_t count, gr_complex dc, float floor_power);

} // namespace gr::rffi

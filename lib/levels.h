// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/gr_complex.h>

#include <cstddef>
#include <optional>

namespace gr::rffi {

//! The mean and the mean power of samples from which a DC estimate was subtracted.
struct level {
    gr_complex mean;
    float power;
};

level measure(const gr_complex* samples, size_t count, gr_complex dc);

//! The mean, leaving out the parts that hold samples which are not finite.
gr_complex finite_mean(const gr_complex* samples, size_t count);

//! How many samples have an I or a Q at about full scale, which is 1.
size_t count_clipped(const gr_complex* samples, size_t count);

//! The power below which what is left after subtracting \p dc is only rounding.
inline float rounding_power(gr_complex dc) { return 1e-10f * std::norm(dc); }

//! The quietest part of some samples, which may be the noise floor.
struct floor_survey {
    gr_complex dc;
    float power;
    float peak_power;     //!< of the loudest part
    size_t quiet_samples; //!< how many samples lie at this level
    bool steady;          //!< the level is a plateau, not the bottom of a fade
    bool gaussian;        //!< the envelope varies as much as that of noise
};

//! Empty if the samples are too few, or are all damaged.
std::optional<floor_survey> survey_floor(const gr_complex* samples, size_t count);

//! Whether what stands over \p floor_power is an unmodulated carrier, as in OOK.
bool is_plain_carrier(const gr_complex* samples,
                      size_t count,
                      gr_complex dc,
                      float floor_power);

} // namespace gr::rffi

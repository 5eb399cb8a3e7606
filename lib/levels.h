// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/gr_complex.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>

namespace gr::rffi {

//! The mean and the mean power of samples from which a DC estimate was subtracted.
struct level {
    gr_complex mean;
    float power;
};

level measure(const gr_complex* samples, size_t count, gr_complex dc);

//! The mean of |x - dc|^4.
double mean_squared_power(const gr_complex* samples, size_t count, gr_complex dc);

//! The mean, leaving out the parts that hold samples which are not finite.
gr_complex finite_mean(const gr_complex* samples, size_t count);

//! How many samples have an I or a Q at about full scale, which is 1.
size_t count_clipped(const gr_complex* samples, size_t count);

//! The power below which what is left after subtracting \p dc is only rounding.
inline float rounding_power(gr_complex dc) { return 1e-10f * std::norm(dc); }

//! The power of a flicker by one step, if the samples were 8-bit integers, or else 0.
float quantisation_power(const gr_complex* samples, size_t count);

//! The largest size of an I or a Q, and how often it occurs.
struct rail {
    float size = 0;
    size_t count = 0;

    void add(rail other)
    {
        if (other.size >= size)
            *this = { other.size, other.count + (other.size == size ? count : 0) };
    }
    //! Only a clipped signal takes its extreme many times, whatever full scale is.
    float share_of(size_t samples) const
    {
        // With few bits, each of the four extremes is often there twice.
        return (std::max<size_t>(count, 8) - 8) / (2.0f * samples);
    }
    bool is_clipping(size_t samples) const { return share_of(samples) > 0.01f; }
};

rail find_rail(const gr_complex* samples, size_t count);

//! How far from \p inside a burst reaches, up to \p reach samples in either direction:
//! to where the sum of the power over \p divide is greatest.
int64_t
likeliest_edge(const gr_complex* inside, int64_t reach, gr_complex dc, float divide);

//! A burst stands this many times over the floor's power.
inline constexpr float opening_ratio = 4;
//! So many samples at one level are no chance.
inline constexpr size_t convincing_quiet = 2048;

//! The quietest part of some samples, which may be the noise floor.
struct floor_survey {
    gr_complex dc;
    float power;
    float least_power;    //!< that quantisation leaves
    float peak_power;     //!< of the loudest part
    size_t quiet_samples; //!< how many samples lie at this level
    bool steady;          //!< the level is a plateau, not the bottom of a fade
    bool gaussian;        //!< the envelope varies as much as that of noise

    //! If not, the samples may be one burst with no quiet about it.
    bool shows_floor() const
    {
        return steady && peak_power > opening_ratio * power &&
               (gaussian || quiet_samples >= convincing_quiet);
    }
};

//! Empty if the samples are too few, or are all damaged.
std::optional<floor_survey> survey_floor(const gr_complex* samples, size_t count);

//! Whether what stands over \p floor_power is an unmodulated carrier, as in OOK.
bool is_plain_carrier(const gr_complex* samples,
                      size_t count,
                      gr_complex dc,
                      float floor_power);

} // namespace gr::rffi

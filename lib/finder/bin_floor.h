// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "bins.h"

#include <vector>

namespace gr::rffi {

//! A slice's power is over this many times the floor in one bin of 10^9, for noise alone.
inline constexpr float hot_ratio = 3.5f;
//! A bin holds a steady tone if its floor is this many times the usual one.
inline constexpr float tone_ratio = 4;

/*!
 * The power in each bin when nobody sends: the receiver's noise, and any steady tone.
 *
 * Noise that pulses or steps raises all bins at once, which no narrow signal does. So
 * each slice has a `rise`, by which the whole floor is multiplied at once.
 */
class bin_floor
{
public:
    //! From some slices' powers. No bin's floor falls below \p least.
    bin_floor(const std::vector<std::vector<float>>& slices, float least);

    //! Find the rise of the next slice.
    void meet(const std::vector<float>& power);
    //! Follow that slice, apart from the bins that are \p in_use.
    void follow(const std::vector<float>& power, const std::vector<bin_range>& in_use);
    //! Take what these bins hold to be the floor.
    void absorb(const std::vector<float>& power, bin_range bins);

    //! In the latest slice.
    float at(int bin) const { return d_floor[bin] * d_rise; }
    //! Before it, and so without the skirts of a burst that began in it.
    float before(int bin) const { return d_floor[bin] * d_rise_before; }
    //! The same in a bin with no tone.
    float usual_before() const { return d_usual * d_rise_before; }

private:
    std::vector<float> d_floor, d_target;
    const float d_least;
    float d_usual = 0, d_rise = 1, d_rise_before = 1;
};

} // namespace gr::rffi

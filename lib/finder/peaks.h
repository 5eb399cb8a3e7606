// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "bin_floor.h"

namespace gr::rffi {

//! A signal's band is where it lies within this power ratio of its top.
inline constexpr float band_depth = 30;

//! A hill in one slice's spectrum. The skirts of a stronger one are no hill of their own.
struct peak {
    bin_range band;
    float power; //!< over the floor
};

//! The strongest first.
std::vector<peak> find_peaks(const std::vector<float>& power, const bin_floor& floor);

} // namespace gr::rffi

// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/gr_complex.h>

#include <optional>

namespace gr::rffi {

//! The samples from `start` up to `end` are quiet.
struct pause {
    size_t start, end;
};

/*!
 * The first brief pause between two frames of a wide signal such as Wi-Fi, if there is
 * one. Such a signal never fades for more than a sample or two, as a keyed or a narrow
 * one does.
 */
std::optional<pause> find_pause(const gr_complex* samples, size_t count, gr_complex dc);

} // namespace gr::rffi

// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "trace.h"

namespace gr::rffi {

//! One burst of a trace, to the nearest frame.
struct span {
    frame_range frames;
    float level;                   //!< its power while it is on
    float first_level, last_level; //!< and at its two ends
    bool is_unbroken;              //!< it has no gaps, as OOK has
};

//! In time order. A keyed carrier's pulses are one burst across up to \p keyed_gap
//! frames.
std::vector<span> find_spans(const trace& heard, int64_t keyed_gap);

} // namespace gr::rffi

// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "trace.h"

namespace gr::rffi {

/*!
 * Subtract the steady tones that would matter from the patch of a trace, and lower its
 * floor to what is left of them. Unlike a filter, that leaves the burst as it was.
 */
void cancel_steady_tones(trace& heard);

} // namespace gr::rffi

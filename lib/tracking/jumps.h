// SPDX-License-Identifier: GPL-3.0-or-later
// What the other tracks say of the odds that a track is a device after a jump.
#pragma once

#include "likeness.h"
#include "receiver_term.h"

namespace gr::rffi {

//! Sets the `jump_odds` of the \p likes of \p own. \p terms has each frame's.
void weigh_jumps(std::vector<likeness>& likes,
                 const track& own,
                 const std::vector<track>& tracks,
                 const fleet& enrolled,
                 const std::vector<receiver_term>& terms);

} // namespace gr::rffi

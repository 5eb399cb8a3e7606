// SPDX-License-Identifier: GPL-3.0-or-later
// A device is one track, so tracks that are heard by turns compete for the devices.
#pragma once

#include "likeness.h"

namespace gr::rffi {

//! A track's likeliest device, and the probabilities of that and of a stranger.
struct posterior {
    int device = -1;
    double named = 0, stranger = 1;
};

//! \p odds has those of each of the \p likes, before any other track is considered.
posterior contest(track& own,
                  const std::vector<track>& tracks,
                  const kind_model& kind,
                  const std::vector<likeness>& likes,
                  const std::vector<double>& odds);

//! Whether \p own may be the outliers of a named track, which is near and far more often
//! heard.
bool may_be_tail(const track& own,
                 const std::vector<track>& tracks,
                 const kind_model& kind);

} // namespace gr::rffi

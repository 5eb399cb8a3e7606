// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "halves.h"

#include <gnuradio/rffi/tracker.h>

#include <cmath>

namespace gr::rffi {

inline double square(double x) { return x * x; }

inline double wrapped(double gap, double period)
{
    return gap - period * std::rint(gap / period);
}

//! How far \p a lies above \p b in trait \p t. Carriers a period apart are the same.
inline double
gap_in(size_t t, const by_trait& a, const by_trait& b, const kind_model& kind)
{
    return t == 0 ? wrapped(a[t] - b[t], kind.period) : a[t] - b[t];
}

//! One burst, with its kind's traits only.
struct sighting {
    size_t kind;
    by_trait value;
    by_trait scatter; //!< its variance about its transmitter's mean
    uint64_t tick;    //!< bursts so far
    double seconds;   //!< never falls
};

//! A device that a track may be, and its likelihood over a stranger's.
struct candidate {
    int device = -1;
    double odds = 0;
};

//! What was last concluded about a track, since that costs more than a burst may.
struct belief {
    static constexpr size_t most_candidates = 3;
    std::array<candidate, most_candidates> candidates;
    tracked result{ 0, attribution::stranger, -1, 0, 0 };
    int first_name = -1;
    bool has_jumped = false;
    double anchor = NAN; //!< its carrier, less the receiver's term, when it got that name
    uint64_t count = 0,
             review = 0; //!< the track's bursts then, and the receiver's reviews
};

//! The bursts that seem to be one transmitter's.
struct track {
    size_t kind;
    by_trait mean, variance; //!< the carrier is as it would be heard now
    double with_rate = 0;    //!< the carrier's covariance with the receiver's rate
    double looseness = 1;    //!< its carrier's scatter, over that of its kind
    double origin;           //!< its first carrier, less the receiver's move until then
    uint64_t name;           //!< the tick at which it was made
    uint64_t beside = 0;     //!< the name of a stranger that it may have strayed from
    uint64_t born, last, count = 1; //!< the ticks of its first and last bursts
    double seconds;                 //!< when it was last heard
    halves split;
    belief held;

    //! How far its carrier has moved since it was first named, or NaN if it never was.
    double crept(double receiver_term, const kind_model& kind) const
    {
        return wrapped(mean[0] - receiver_term - held.anchor, kind.period);
    }
};

} // namespace gr::rffi

// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "../resampler.h"
#include "../window_queue.h"
#include "isolation.h"

namespace gr::rffi {

//! Makes a span of a trace into a burst's samples, and queues those.
class cutter
{
public:
    //! The stream has \p bins, and \p decimation samples for each that is queued.
    cutter(window_queue& queue, int bins, double decimation);

    //! The stream has had \p samples so far, at the channel's rate.
    void cut(const trace& heard,
             const span& burst,
             const std::vector<const outline*>& neighbours,
             int64_t samples);

private:
    window_queue& d_queue;
    const int d_bins;
    const double d_decimation;
    std::optional<resampler> d_resampler; //!< for what a power of two leaves of that
};

} // namespace gr::rffi

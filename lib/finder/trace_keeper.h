// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "cutter.h"

#include <deque>
#include <list>

namespace gr::rffi {

/*!
 * Follows the traces from their first peak to their bursts.
 *
 * A trace that has ended is dropped as the by-product of a stronger one, or joined to the
 * other parts of its signal. What is left goes to the cutter.
 */
class trace_keeper
{
public:
    //! \p keyed_gap and \p longest_burst are in frames.
    trace_keeper(cutter bursts, int bins, int64_t keyed_gap, int64_t longest_burst);

    void take(int64_t slice,
              peak found,
              const std::vector<float>& power,
              const bin_floor& floor);
    std::list<trace>& open() { return d_open; }

    /*!
     * End the traces that have been quiet up to frame \p now or, with \p all, every one.
     * The stretch has had \p samples at the channel's rate.
     * \returns the bands of signals that never leave.
     */
    std::vector<bin_range> end_traces(int64_t now, int64_t samples, bool all);

    bool has_found_any() const { return d_has_found; }

private:
    bool is_over(const trace& own, int64_t now) const;
    std::vector<const outline*> beside(const trace& own) const;
    bool is_by_product(const outline& own,
                       const std::vector<const outline*>& others) const;
    //! Whether it is no signal of its own, and can be forgotten.
    bool dissolve(trace& ended);
    void join_tones_near(const trace& own);
    //! \returns the frame from which a trace that \p goes_on has not been cut.
    int64_t cut(trace& ended, int64_t samples, bool goes_on);

    cutter d_cutter;
    const int d_bins;
    const int64_t d_keyed_gap, d_longest_burst;
    bool d_has_found = false;
    std::list<trace> d_open;
    std::deque<outline> d_ended; //!< those that an open trace may overlap
};

} // namespace gr::rffi

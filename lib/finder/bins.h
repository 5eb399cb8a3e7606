// SPDX-License-Identifier: GPL-3.0-or-later
// The grid on which the finder works. Whatever the stream's rate, a frame is 64 samples
// long at the rate at which bursts are cut out, and so that rate is 64 bins wide.
#pragma once

#include <algorithm>
#include <cstdint>

namespace gr::rffi {

inline constexpr int channel_bins = 64;
inline constexpr int frame_hop = channel_bins / 2; //!< in samples at that rate
//! Bursts are sought in the mean power of so many frames.
inline constexpr int slice_frames = 16;

//! From `low` up to, but without, `high`. Bin 0 is the lowest frequency.
struct bin_range {
    int low, high;

    int width() const { return high - low; }
    int centre() const { return (low + high) / 2; }
    bool holds(int bin) const { return low <= bin && bin < high; }
    bin_range widened(int by) const { return { low - by, high + by }; }
    bin_range within(bin_range other) const
    {
        return { std::max(low, other.low), std::min(high, other.high) };
    }
    bin_range hull(bin_range other) const
    {
        return { std::min(low, other.low), std::max(high, other.high) };
    }
    //! The bins between the two, which is negative where they overlap.
    int gap_to(bin_range other) const { return -within(other).width(); }
};

//! Frames from `first` up to, but without, `end`. Frame t is centred on sample t * hop.
struct frame_range {
    int64_t first, end;

    int64_t length() const { return end - first; }
    frame_range widened(int64_t by) const { return { first - by, end + by }; }
    frame_range within(frame_range other) const
    {
        return { std::max(first, other.first), std::min(end, other.end) };
    }
    frame_range hull(frame_range other) const
    {
        return { std::min(first, other.first), std::max(end, other.end) };
    }
    bool overlaps(frame_range other) const { return within(other).length() > 0; }
};

} // namespace gr::rffi

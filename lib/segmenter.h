// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "sample_buffer.h"
#include "window_queue.h"

namespace gr::rffi {

//! The floor and the DC are first measured over this many samples, before any is judged.
constexpr uint64_t survey_length = 65536;
//! A plain carrier's pulses are one burst across gaps of up to this long.
constexpr double keyed_gap_seconds = 0.005;
//! A signal that lasts longer becomes the floor.
constexpr double longest_burst_seconds = 5;

//! Decides which samples of one unbroken stretch make a burst, and queues those.
class segmenter
{
public:
    virtual ~segmenter() = default;

    //! Work through what has been added to the buffer.
    virtual void advance() = 0;
    //! No more will be added.
    virtual void finish(bool whole_file) = 0;
    //! The first sample that may still be read.
    virtual uint64_t needed_from() const = 0;
};

} // namespace gr::rffi

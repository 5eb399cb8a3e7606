// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/fft/fft.h>

#include <map>

namespace gr::rffi {

//! Planning reads and writes FFTW's wisdom file, so each thread keeps its plans.
template <typename Fft = gr::fft::fft_complex_fwd>
Fft& planned_fft(int length)
{
    thread_local std::map<int, Fft> plans;
    return plans.try_emplace(length, length).first->second;
}

} // namespace gr::rffi

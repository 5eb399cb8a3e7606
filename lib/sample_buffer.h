// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/gr_complex.h>

#include <cstdint>
#include <vector>

namespace gr::rffi {

//! The recent part of a stream, addressed by the number of samples that came before.
class sample_buffer
{
public:
    const gr_complex* at(uint64_t index) const
    {
        return d_samples.data() + (index - d_first);
    }

    uint64_t end() const { return d_first + d_samples.size(); }

    void append(const gr_complex* samples, size_t count)
    {
        d_samples.insert(d_samples.end(), samples, samples + count);
    }

    void release_before(uint64_t index)
    {
        // Waiting until half is spent keeps the cost of moving the rest linear.
        if (index > d_first && 2 * (index - d_first) >= d_samples.size()) {
            d_samples.erase(d_samples.begin(), d_samples.begin() + (index - d_first));
            d_first = index;
        }
    }

private:
    std::vector<gr_complex> d_samples;
    uint64_t d_first = 0;
};

} // namespace gr::rffi

// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "stream_health.h"
#include "stream_tags.h"

#include <gnuradio/rffi/burst_windower.h>

namespace gr::rffi {

class burst_windower_impl : public burst_windower
{
public:
    burst_windower_impl(const front_end_settings& settings, bool live);

    pmt::pmt_t health() const override { return d_health.report(); }

    bool start() override;
    void forecast(int noutput_items, gr_vector_int& ninput_items_required) override;
    int general_work(int noutput_items,
                     gr_vector_int& ninput_items,
                     gr_vector_const_void_star& input_items,
                     gr_vector_void_star& output_items) override;

private:
    void read_input(const gr_complex* samples, int count);
    void push(const gr_complex* samples, size_t count);
    void close_stretch(bool file_end);
    void break_stretch(const stream_news& news);
    void await_settling(uint64_t samples_on_the_way);
    bool input_ended();
    void offer_room();
    int free_places(int port);

    const bool d_live;
    front_end d_front_end;
    stream_position d_origin; //!< of the stretch that is open, or will open next
    uint64_t d_pushed = 0;    //!< samples in the open stretch
    bool d_from_file_start = true;
    bool d_ended = false;
    stream_health d_health;
};

} // namespace gr::rffi

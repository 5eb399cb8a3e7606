// SPDX-License-Identifier: GPL-3.0-or-later
#include "burst_windower_impl.h"

#include <gnuradio/block_detail.h>
#include <gnuradio/buffer_reader.h>
#include <gnuradio/io_signature.h>

#include <algorithm>

namespace gr::rffi {
namespace {

// The default buffers would give the classifier only 32 windows a call.
constexpr int output_buffer_samples = 1 << 19;

} // namespace

burst_windower::sptr burst_windower::make(const front_end_settings& settings)
{
    return gnuradio::make_block_sptr<burst_windower_impl>(settings.checked());
}

burst_windower_impl::burst_windower_impl(const front_end_settings& settings)
    : gr::block("burst_windower",
                io_signature::make(1, 1, sizeof(gr_complex)),
                io_signature::makev(2,
                                    2,
                                    { int(sizeof(gr_complex)) * settings.window_length,
                                      int(sizeof(window_record)) })),
      d_front_end(settings)
{
    d_origin.sample_rate = settings.sample_rate;
    set_tag_propagation_policy(TPP_DONT);
    for (const int port : { 0, 1 })
        set_min_output_buffer(port, output_buffer_samples / settings.window_length);
    message_port_register_in(pmt::mp("cmd"));
    set_msg_handler(pmt::mp("cmd"), [this](const pmt::pmt_t& command) {
        stream_news news;
        news.read_command(command);
        break_stretch(news);
    });
}

bool burst_windower_impl::input_ended()
{
    const auto reader = detail()->input(0);
    const gr::thread::scoped_lock lock(*reader->mutex());
    return reader->done() && reader->items_available() == 0;
}

void burst_windower_impl::forecast(int, gr_vector_int& ninput_items_required)
{
    // Asking for no input is the only way to be called again once the stream has ended.
    const bool has_work = d_front_end.windows_ready() || (d_pushed && input_ended());
    ninput_items_required[0] = has_work ? 0 : 1;
}

int burst_windower_impl::general_work(int noutput_items,
                                      gr_vector_int& ninput_items,
                                      gr_vector_const_void_star& input_items,
                                      gr_vector_void_star& output_items)
{
    // Input waits while windows do, which bounds the memory held.
    if (d_front_end.windows_ready() == 0) {
        if (ninput_items[0] > 0)
            read_input(static_cast<const gr_complex*>(input_items[0]), ninput_items[0]);
        else if (input_ended())
            close_stretch(true);
        d_short_bursts = d_front_end.short_bursts();
    }
    return d_front_end.pull(static_cast<gr_complex*>(output_items[0]),
                            static_cast<window_record*>(output_items[1]),
                            noutput_items);
}

void burst_windower_impl::read_input(const gr_complex* samples, int count)
{
    const uint64_t first = nitems_read(0);
    std::vector<tag_t> tags;
    get_tags_in_window(tags, 0, 0, count);
    std::stable_sort(tags.begin(), tags.end(), tag_t::offset_compare);

    size_t done = 0;
    const auto push_until = [&](size_t end) {
        push(samples + done, end - done);
        done = end;
    };
    for (auto tag = tags.begin(); tag != tags.end();) {
        const uint64_t offset = tag->offset;
        stream_news news;
        for (; tag != tags.end() && tag->offset == offset; ++tag)
            news.read_tag(*tag);
        push_until(offset - first);
        if (news.breaks(d_origin.after(d_pushed)))
            break_stretch(news);
        if (news.file_end) {
            push_until(offset - first + 1);
            close_stretch(true);
        }
    }
    push_until(count);
    consume_each(count);
}

void burst_windower_impl::push(const gr_complex* samples, size_t count)
{
    if (count == 0)
        return;
    if (d_pushed == 0)
        d_front_end.begin(d_origin);
    d_front_end.push(samples, count);
    d_pushed += count;
}

void burst_windower_impl::close_stretch(bool file_end)
{
    if (d_pushed == 0)
        return;
    d_front_end.end(d_from_file_start && file_end);
    d_origin = d_origin.after(d_pushed);
    d_pushed = 0;
    d_from_file_start = file_end;
}

void burst_windower_impl::break_stretch(const stream_news& news)
{
    close_stretch(news.file_start.has_value());
    d_origin = news.applied_to(d_origin);
    d_from_file_start |= news.file_start.has_value();
}

} // namespace gr::rffi

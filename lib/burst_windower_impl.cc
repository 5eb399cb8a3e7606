// SPDX-License-Identifier: GPL-3.0-or-later
#include "burst_windower_impl.h"
#include "require_range.h"

#include <gnuradio/block_detail.h>
#include <gnuradio/buffer.h>
#include <gnuradio/buffer_reader.h>
#include <gnuradio/io_signature.h>

#include <algorithm>
#include <cmath>

namespace gr::rffi {
namespace {

// The default buffers would give the classifier only 32 windows a call.
constexpr int output_buffer_samples = 1 << 19;
// Live, they hold what waits for the classifier, which must be two whole bursts at least.
constexpr int live_buffer_samples = 1 << 20, longest_live_burst = 1 << 23;

// In one call. More would leave the cache.
constexpr int most_input = 1 << 15;

// A retune's tag or command runs ahead of the hardware, and of the driver's buffer: that
// of an RTL-SDR holds this many samples.
constexpr double settling_seconds = 0.1;
constexpr uint64_t settling_samples = 1 << 17;

} // namespace

burst_windower::sptr burst_windower::make(const front_end_settings& settings, bool live)
{
    settings.checked();
    if (live)
        require_range("max_windows",
                      settings.max_windows,
                      1,
                      longest_live_burst / settings.window_length);
    return gnuradio::make_block_sptr<burst_windower_impl>(settings, live);
}

burst_windower_impl::burst_windower_impl(const front_end_settings& settings, bool live)
    : gr::block("burst_windower",
                io_signature::make(1, 1, sizeof(gr_complex)),
                io_signature::makev(2,
                                    2,
                                    { int(sizeof(gr_complex)) * settings.window_length,
                                      int(sizeof(window_record)) })),
      d_live(live), d_front_end(settings)
{
    d_origin.sample_rate = settings.sample_rate;
    d_origin.frequency = settings.frequency;
    d_health.update(d_front_end, d_origin);
    // The only say that a block has in its source's buffer, which is made twice this
    // long: up to 4 ms a call, where the default would wake both threads for every 4,096
    // samples.
    set_relative_rate(
        1, uint64_t(std::clamp<double>(settings.sample_rate / 250, 1, most_input)));
    set_tag_propagation_policy(TPP_DONT);
    const int live_windows = std::max(live_buffer_samples / settings.window_length,
                                      2 * settings.max_windows + 2);
    for (const int port : { 0, 1 })
        set_min_output_buffer(
            port, live ? live_windows : output_buffer_samples / settings.window_length);
    message_port_register_out(pmt::mp("health"));
    message_port_register_in(pmt::mp("cmd"));
    set_msg_handler(pmt::mp("cmd"), [this](const pmt::pmt_t& command) {
        stream_news news;
        news.read_command(command);
        const bool retunes = news.frequency && news.frequency != d_origin.frequency;
        offer_room();
        break_stretch(news);
        if (retunes) {
            const auto reader = detail()->input(0);
            const gr::thread::scoped_lock lock(*reader->mutex());
            await_settling(reader->items_available());
        }
    });
}

bool burst_windower_impl::start()
{
    d_ended = false;
    d_health.start_interval();
    return true;
}

// The scheduler does not call a block whose output is full, so one place always stays
// free.
void burst_windower_impl::offer_room()
{
    if (d_live)
        d_front_end.set_room(std::max(std::min(free_places(0), free_places(1)) - 1, 0));
}

int burst_windower_impl::free_places(int port)
{
    const auto buffer = detail()->output(port);
    const gr::thread::scoped_lock lock(*buffer->mutex());
    return buffer->space_available();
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
    const bool has_work = d_front_end.windows_ready() || d_health.report_is_due() ||
                          (!d_ended && input_ended());
    ninput_items_required[0] = has_work ? 0 : 1;
}

int burst_windower_impl::general_work(int noutput_items,
                                      gr_vector_int& ninput_items,
                                      gr_vector_const_void_star& input_items,
                                      gr_vector_void_star& output_items)
{
    bool ends = false;
    // Input waits while windows do, which bounds the memory held.
    if (d_front_end.windows_ready() == 0) {
        offer_room();
        if (ninput_items[0] > 0)
            read_input(static_cast<const gr_complex*>(input_items[0]),
                       std::min(ninput_items[0], most_input));
        else if (!d_ended && input_ended())
            d_ended = ends = true;
        if (ends)
            close_stretch(true);
        d_health.update(d_front_end, d_origin);
    }
    if (ends || d_health.report_is_due()) {
        d_health.start_interval();
        message_port_pub(pmt::mp("health"), d_health.report());
    }
    // After a call that produced nothing, the scheduler would wait for the classifier's
    // work() to return, and the source with it. An idle classifier is best left asleep.
    if (d_front_end.windows_ready() == 0 &&
        free_places(1) + 1 < int(detail()->output(1)->bufsize()))
        detail()->d_produce_or = 1;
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
        if (const auto expected = d_origin.after(d_pushed); news.breaks(expected)) {
            d_health.note_break(news, expected);
            break_stretch(news);
            if (!news.file_start && offset > 0 &&
                std::abs(d_origin.frequency - expected.frequency) > 0)
                await_settling(0);
        }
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
    d_origin = news.applied_to(d_origin, d_front_end.settings().frequency);
    d_from_file_start |= news.file_start.has_value();
}

void burst_windower_impl::await_settling(uint64_t samples_on_the_way)
{
    d_origin.settled_from =
        d_origin.sample + samples_on_the_way +
        std::max<uint64_t>(settling_samples, settling_seconds * d_origin.sample_rate);
}

} // namespace gr::rffi

// SPDX-License-Identifier: GPL-3.0-or-later
#include "stream_tags.h"

#include <gnuradio/rffi/burst_windower.h>

#include <cmath>

namespace gr::rffi {
namespace {

std::optional<uint64_t> as_count(const pmt::pmt_t& value)
{
    if (pmt::is_uint64(value) || (pmt::is_integer(value) && pmt::to_long(value) >= 0))
        return pmt::to_uint64(value);
    return {};
}

std::optional<double> as_real(const pmt::pmt_t& value)
{
    if (pmt::is_uint64(value))
        return pmt::to_uint64(value);
    if ((pmt::is_real(value) || pmt::is_integer(value)) &&
        std::isfinite(pmt::to_double(value)))
        return pmt::to_double(value);
    return {};
}

std::optional<std::pair<uint64_t, double>> as_time(const pmt::pmt_t& value)
{
    if (!pmt::is_tuple(value) || pmt::length(value) != 2)
        return {};
    const auto seconds = as_count(pmt::tuple_ref(value, 0));
    const auto fraction = as_real(pmt::tuple_ref(value, 1));
    if (!seconds || !fraction || *fraction < 0)
        return {};
    return std::pair(*seconds, *fraction);
}

std::optional<std::pair<int32_t, uint64_t>> as_file_place(const pmt::pmt_t& value)
{
    if (!pmt::is_pair(value))
        return {};
    const auto index = as_count(pmt::car(value)), sample = as_count(pmt::cdr(value));
    if (!index || !sample)
        return {};
    return std::pair(int32_t(*index), *sample);
}

} // namespace

void stream_news::read_tag(const gr::tag_t& tag)
{
    const std::string key = pmt::is_symbol(tag.key) ? pmt::symbol_to_string(tag.key) : "";
    radio_tag |= key == "rx_time" || key == "rx_freq" || key == "rx_rate";
    if (key == "rx_time") {
        time = as_time(tag.value);
    } else if (key == "rx_freq") {
        frequency = as_real(tag.value);
    } else if (key == "rx_rate") {
        if (const auto rate = as_real(tag.value); rate >= 1 && rate <= 1e10)
            sample_rate = rate;
    } else if (key == file_start_key) {
        file_start = as_file_place(tag.value);
    } else if (key == file_end_key) {
        file_end = true;
    }
}

void stream_news::read_command(const pmt::pmt_t& command)
{
    // The three shapes that gr-uhd takes: a dictionary, a pair, and a tuple.
    const pmt::pmt_t key = pmt::mp("freq");
    if (pmt::is_tuple(command)) {
        if (pmt::length(command) >= 2 && pmt::eq(pmt::tuple_ref(command, 0), key))
            frequency = as_real(pmt::tuple_ref(command, 1));
    } else if (pmt::is_pair(command) && pmt::eq(pmt::car(command), key)) {
        frequency = as_real(pmt::cdr(command));
    } else {
        for (auto rest = command; pmt::is_pair(rest); rest = pmt::cdr(rest))
            if (const auto entry = pmt::car(rest); pmt::is_pair(entry))
                if (pmt::eq(pmt::car(entry), key))
                    frequency = as_real(pmt::cdr(entry));
    }
}

double stream_news::time_jump(const stream_position& expected) const
{
    if (!time)
        return NAN;
    return double(int64_t(time->first - expected.time_seconds)) +
           (time->second - expected.time_fraction);
}

bool stream_news::breaks(const stream_position& expected) const
{
    if (file_start || !radio_tag)
        return file_start.has_value();
    // Without a clock, a source's only sign of an overflow is that it repeats its tags.
    if (!time || (frequency && frequency != expected.frequency) ||
        (sample_rate && sample_rate != expected.sample_rate))
        return true;
    return !(std::abs(time_jump(expected)) * expected.sample_rate < 0.5);
}

stream_position stream_news::applied_to(stream_position position,
                                        double assumed_frequency) const
{
    if (file_start) {
        std::tie(position.recording, position.sample) = *file_start;
        position.time_fraction = NAN;
        position.frequency = assumed_frequency;
        position.settled_from = 0;
    }
    if (time)
        std::tie(position.time_seconds, position.time_fraction) = *time;
    position.frequency = frequency.value_or(position.frequency);
    position.sample_rate = sample_rate.value_or(position.sample_rate);
    return position;
}

} // namespace gr::rffi

# SPDX-License-Identifier: GPL-3.0-or-later
add_library(gnuradio-rffi SHARED
    burst_detector.cc
    burst_windower_impl.cc
    channel.cc
    cyclic_prefix.cc
    distances.cc
    finder/bin_floor.cc
    finder/burst_finder.cc
    finder/cutter.cc
    finder/isolation.cc
    finder/kinship.cc
    finder/peaks.cc
    finder/spans.cc
    finder/spectrogram.cc
    finder/steady_tones.cc
    finder/trace.cc
    finder/trace_keeper.cc
    front_end.cc
    levels.cc
    modulation/baseband.cc
    modulation/chirps.cc
    modulation/keyed_amplitude.cc
    modulation/keyed_frequency.cc
    modulation/modulation.cc
    modulation/timing.cc
    modulation/tones.cc
    occupied_band.cc
    pauses.cc
    resampler.cc
    shifter.cc
    stft.cc
    stft_framer_impl.cc
    stream_health.cc
    stream_tags.cc
    tracking/evidence.cc
    tracking/follower.cc
    tracking/halves.cc
    tracking/jumps.cc
    tracking/likeness.cc
    tracking/naming.cc
    tracking/receiver_term.cc
    tracking/rivals.cc
    tracking/track_filter.cc
    tracking/tracker.cc
    window_queue.cc
    window_statistics.cc)
target_include_directories(gnuradio-rffi PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(gnuradio-rffi PUBLIC gnuradio::gnuradio-runtime gnuradio::gnuradio-fft)
target_compile_features(gnuradio-rffi PUBLIC cxx_std_17)
# -fopenmp-simd lets marked sums vectorise; -ffast-math would also drop the NaN checks.
target_compile_options(gnuradio-rffi PRIVATE -Wall -Wextra -fopenmp-simd
    # These let square roots and complex products be vectorised.
    -fno-math-errno $<$<CXX_COMPILER_ID:GNU>:-fcx-limited-range>)
install(TARGETS gnuradio-rffi LIBRARY DESTINATION ${RFFI_LIBRARY_DIR})

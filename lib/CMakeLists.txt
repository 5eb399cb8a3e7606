# SPDX-License-Identifier: GPL-3.0-or-later
add_library(gnuradio-rffi SHARED
    burst_detector.cc
    burst_windower_impl.cc
    channel.cc
    front_end.cc
    levels.cc
    resampler.cc
    shifter.cc
    stft.cc
    stft_framer_impl.cc
    stream_health.cc
    stream_tags.cc
    window_queue.cc)
target_include_directories(gnuradio-rffi PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(gnuradio-rffi PUBLIC gnuradio::gnuradio-runtime gnuradio::gnuradio-fft)
target_compile_features(gnuradio-rffi PUBLIC cxx_std_17)
# -fopenmp-simd lets marked sums vectorise; -ffast-math would also drop the NaN checks.
target_compile_options(gnuradio-rffi PRIVATE -Wall -Wextra -fopenmp-simd)
install(TARGETS gnuradio-rffi LIBRARY DESTINATION ${RFFI_LIBRARY_DIR})
# Lets square roots be vectorised.
set_source_files_properties(stft.cc PROPERTIES COMPILE_OPTIONS -fno-math-errno)

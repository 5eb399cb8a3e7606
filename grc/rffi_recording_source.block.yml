id: rffi_recording_source
label: RFFI Recording Source
category: '[RFFI]'
flags: [python]

parameters:
- id: path
  label: File or Folder
  dtype: file_open
- id: more_paths
  label: More Paths
  dtype: raw
  default: '[]'
  hide: part
- id: raw_format
  label: Raw Format
  dtype: enum
  default: None
  options: [None, "'cf32'", "'cf64'", "'cs16'", "'cu16'", "'cs8'", "'cu8'"]
  option_labels: [From the name, cf32, cf64, cs16, cu16, cs8, cu8]
  hide: part
- id: sample_rate
  label: Sample Rate (0 as stated)
  dtype: real
  default: '0'
  hide: part
- id: frequency
  label: Frequency (0 as stated)
  dtype: real
  default: '0'
  hide: part
- id: channel
  label: SigMF Channel
  dtype: int
  default: '0'
  hide: part
- id: array
  label: Array Name
  dtype: string
  hide: part
- id: bursts_in
  label: Bursts In
  dtype: enum
  default: rows
  options: [rows, columns]
  hide: part

outputs:
- {domain: stream, dtype: complex}

asserts:
- ${ len(path) > 0 }
- ${ sample_rate >= 0 }
- ${ frequency >= 0 }
- ${ channel >= 0 }

templates:
  imports: from gnuradio import rffi
  make: rffi.recording_source(rffi.find_recordings([${path}, *${more_paths}],
    sample_rate=${sample_rate} or None, frequency=${frequency} or None, raw_format=${raw_format},
    channel=${channel}, array=${array} or None, bursts_in='${bursts_in}'))

documentation: |-
  Plays SigMF, ORACLE, raw, WAV, File Meta Sink and array recordings once, in order, as fast as the flowgraph takes them. A folder is searched to any depth.

  Each file's first sample is tagged with rx_rate, rx_freq and rx_time where they are known. Its first and last samples are marked, so that no verdict spans two files.

  Raw Format, Sample Rate and Frequency supply what a raw file does not say.

file_format: 1

id: rffi_identifier
label: RFFI Identifier
category: '[RFFI]'
flags: [python]

parameters:
- id: model
  label: Model
  dtype: file_open
- id: sample_rate
  label: Sample Rate
  dtype: real
  default: samp_rate
- id: segment
  label: Segment
  dtype: enum
  default: None
  options: [None, "'bursts'", "'continuous'"]
  option_labels: [As trained, Bursts, Continuous]
  hide: part
- id: hop
  label: Hop (0 as trained)
  dtype: int
  default: '0'
  hide: part
- id: max_windows
  label: Max Windows (0 as trained)
  dtype: int
  default: '0'
  hide: part

inputs:
- {domain: stream, dtype: complex}
- {domain: message, id: cmd, optional: true}

outputs:
- {domain: message, id: verdicts, optional: true}

asserts:
- ${ sample_rate > 0 }
- ${ hop >= 0 }
- ${ max_windows >= 0 }

templates:
  imports: from gnuradio import rffi
  make: rffi.identifier(${model}, ${sample_rate}, segment=${segment}, hop=${hop} or None,
    max_windows=${max_windows} or None)

documentation: |-
  Says which enrolled device sent each burst, or that it is a stranger.

  Model is a file made by `rffi train`. Sample Rate must be the rate that it was trained at.

  Each burst gives a PDU on `verdicts`. Its `status` is known, unknown or unsure, and `device` is the name when known.

  Connect `cmd` to whatever retunes the radio by message, so that no verdict spans a retune.

file_format: 1

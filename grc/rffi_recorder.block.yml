id: rffi_recorder
label: RFFI Recorder
category: '[RFFI]'
flags: [python]

parameters:
- id: folder
  label: Run Folder
  dtype: dir_select
- id: label
  label: Device
  dtype: string
- id: sample_rate
  label: Sample Rate
  dtype: real
  default: samp_rate
- id: frequency
  label: Frequency (0 as tagged)
  dtype: real
  default: '0'
  hide: part
- id: seconds
  label: Seconds (0 no limit)
  dtype: real
  default: '0'
- id: bursts
  label: Bursts (0 no limit)
  dtype: int
  default: '0'
- id: driver
  label: Driver
  category: Receiver
  dtype: string
  hide: part
- id: serial
  label: Serial Number
  category: Receiver
  dtype: string
  hide: part
- id: antenna
  label: Antenna
  category: Receiver
  dtype: string
  hide: part
- id: gain
  label: Gain (dB)
  category: Receiver
  dtype: raw
  default: None
  hide: part
- id: ppm
  label: Correction (ppm)
  category: Receiver
  dtype: real
  default: '0'
  hide: part

inputs:
- {domain: stream, dtype: complex}

asserts:
- ${ len(folder) > 0 }
- ${ len(label) > 0 and '/' not in label }
- ${ sample_rate > 0 }
- ${ frequency >= 0 }
- ${ seconds >= 0 }
- ${ bursts >= 0 }

templates:
  imports: from gnuradio import rffi
  make: rffi.recorder(${folder}, ${label}, ${sample_rate}, frequency=${frequency} or None,
    receiver=rffi.Receiver(${driver}, ${serial} or None, ${antenna} or None, ${gain}, ${ppm} or None) if ${driver} else None,
    seconds=${seconds} or None, bursts=${bursts} or None)

documentation: |-
  Records one device as SigMF, in Run Folder/Device, ready for `rffi train`. Each start makes a new file.

  An overflow or a retune starts a new capture in the file, so that no burst spans it.

  The Receiver tab is stored in the recording and then in the model, for `rffi monitor` to reuse. Driver is uhd, or a SoapySDR driver such as rtlsdr. Correction is the one that you gave the radio's own block.

file_format: 1

id: rffi_alerts
label: RFFI Alerts
category: '[RFFI]'
flags: [python]

parameters:
- id: model
  label: Model (optional)
  dtype: file_open
- id: repeats
  label: Repeats
  dtype: int
  default: '5'
- id: within
  label: Within (s)
  dtype: real
  default: '3600'
- id: hold_off
  label: Hold-off (s)
  dtype: real
  default: '3600'
- id: silent_after
  label: Silent After (s, 0 never)
  dtype: real
  default: '3600'
- id: mute
  label: Mute
  dtype: raw
  default: '[]'
  hide: part

inputs:
- {domain: message, id: verdicts}
- {domain: message, id: mute, optional: true}

outputs:
- {domain: message, id: alerts, optional: true}

asserts:
- ${ 1 <= repeats <= 1000 }
- ${ min(within, hold_off, silent_after) >= 0 }

templates:
  imports: from gnuradio import rffi
  make: rffi.alerts(${model}, repeats=${repeats}, within=${within}, hold_off=${hold_off},
    silent_after=${silent_after}, mute=${mute})

documentation: |-
  Sends one alert for a stranger or an impostor that is heard so many times within a time, and for an enrolled device that has gone silent. An unsure verdict never alerts.

  The same alert comes again only after the hold-off. With a Model, a device that is never heard counts as silent too.

  Mute lists strangers' numbers and devices' names. A message on `mute` adds one.

file_format: 1

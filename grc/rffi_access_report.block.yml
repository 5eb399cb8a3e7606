id: rffi_access_report
label: RFFI Access Report
category: '[RFFI]'
flags: [python]

parameters:
- id: model
  label: Model (optional)
  dtype: file_open
- id: period
  label: Period (s, 0 on request)
  dtype: real
  default: '60'

inputs:
- {domain: message, id: verdicts}
- {domain: message, id: request, optional: true}

outputs:
- {domain: message, id: reports, optional: true}

asserts:
- ${ period >= 0 }

templates:
  imports: from gnuradio import rffi
  make: rffi.access_report(${model}, ${period})

documentation: |-
  Reports the enrolled devices that were heard in each period, and the strangers and impostors that were present. With a Model, it lists the absent devices too.

  Any message on `request` gives a report on the period so far.

file_format: 1

version: 1
name: compare

steps:
  patients:
    stage: read
    path: ../../../testdata/pbc.csv
    subject: id
    outcomes: [time, status]
  subject:
    stage: compare
    data: patients
    by: stage
    cohort: trt
    time: time
    event: status == 2
    competing: false
    at: 1826
    resamples: 200
    missing: drop

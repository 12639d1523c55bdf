version: 1
steps:
  patients: {stage: read, path: ../../../testdata/pbc.csv, subject: id, outcomes: [time, status]}
  subject:
    stage: cumulative-incidence
    data: patients
    time: time
    event: status == 2
    competing: status == 1
    by: stage
    at: [365, 1826, 3652]
    missing: drop

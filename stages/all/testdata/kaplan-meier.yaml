version: 1
name: kaplan-meier

steps:
  patients:
    stage: read
    path: ../../../testdata/pbc.csv
    subject: id
    outcomes: [time, status]
  subject:
    stage: kaplan-meier
    data: patients
    time: time
    event: status == 2
    by: stage
    strata: sex
    at: [365, 1826, 3652]
    limits: log-log
    missing: drop

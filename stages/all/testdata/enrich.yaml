version: 1
name: enrich

steps:
  patients:
    stage: read
    path: ../../../testdata/pbc.csv
    subject: id
    outcomes: [time, status]
  subject:
    stage: enrich
    data: patients
    by: stage
    cohort: trt
    columns: [sex, hepato, edema, bili]
    bands: {age: [50, 60]}
    order: status == 2
    focus: [hepato]
    missing: drop

version: 1
name: coxph

steps:
  patients:
    stage: read
    path: ../../../testdata/pbc.csv
    subject: id
    outcomes: [time, status]
  subject:
    stage: coxph
    data: patients
    time: time
    event: status == 2
    landmark: 100
    covariates: [age, bili, albumin, stage]
    reference: {stage: 4}
    strata: sex
    robust: true
    missing: drop

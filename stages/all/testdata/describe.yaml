version: 1
name: describe

steps:
  patients:
    stage: read
    path: ../../../testdata/pbc.csv
    subject: id
    outcomes: [time, status]
  subject:
    stage: describe
    data: patients
    by: stage
    columns: [age, sex, bili, chol, ascites, edema]
    summary: {age: mean, edema: count}
    reference: 1
    correction: bh
    missing: drop

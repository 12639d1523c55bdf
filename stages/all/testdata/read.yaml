version: 1
name: read

steps:
  subject:
    stage: read
    path: ../../../testdata/pbc.csv
    subject: id
    outcomes: [time, status]
    types: {ascites: boolean, stage: category}
    levels: {sex: [m, f]}
    missing: {chol: [1775]}

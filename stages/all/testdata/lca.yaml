version: 1
steps:
  patients: {stage: read, path: ../../../testdata/pbc.csv, subject: id}
  subject: {stage: lca, data: patients, columns: [age, sex, albumin, chol, hepato, stage], categorical: stage, classes: 3}

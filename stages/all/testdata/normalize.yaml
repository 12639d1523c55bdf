version: 1
name: normalize
steps:
  patients: {stage: read, path: ../../../testdata/pbc.csv, subject: id}
  subject: {stage: normalize, data: patients, columns: [age, sex, bili, albumin], log: [bili]}

version: 1
steps:
  patients: {stage: read, path: ../../../testdata/pbc.csv, subject: id}
  subject: {stage: resample, data: patients, method: bootstrap, strata: sex}

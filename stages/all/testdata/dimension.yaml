version: 1
name: dimension
steps:
  patients: {stage: read, path: ../../../testdata/pbc_labs.csv, subject: id}
  subject: {stage: dimension, data: patients, columns: [log_bili, albumin, log_copper, log_ast], metric: manhattan}

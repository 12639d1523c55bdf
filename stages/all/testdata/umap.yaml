version: 1
name: umap
steps:
  patients: {stage: read, path: ../../../testdata/pbc_labs.csv, subject: id}
  subject: {stage: umap, data: patients, columns: [log_bili, albumin, log_copper, log_ast], neighbors: 10, dimensions: 3, epochs: 40}

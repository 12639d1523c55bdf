version: 1
steps:
  rows: {stage: read, path: ../../internal/homology/testdata/cloud.csv}
  subject: {stage: rips, data: rows, max_dimension: 2, threshold: 1.5, resamples: 20}

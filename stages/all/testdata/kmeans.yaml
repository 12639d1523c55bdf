version: 1
steps:
  rows: {stage: read, path: ../../../testdata/pbcseq_embedding.csv}
  subject: {stage: kmeans, data: rows, clusters: 5}

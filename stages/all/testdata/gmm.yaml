version: 1
steps:
  rows: {stage: read, path: ../../../testdata/pbcseq_embedding.csv}
  subject: {stage: gmm, data: rows, components: 5, restarts: 3}

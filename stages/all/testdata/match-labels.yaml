version: 1
steps:
  rows: {stage: read, path: ../../../testdata/pbcseq_embedding.csv}
  three: {stage: kmeans, data: rows, clusters: 3}
  four: {stage: gmm, data: rows, components: 4}
  subject: {stage: match-labels, data: four, reference: three}

version: 1
name: gmm

steps:
  rows: {stage: read, path: embedding-6k.csv}
  mixtures: {stage: gmm, data: rows, columns: [x1, x2, x3, x4], sweep: {components: 2..50}}
  best: {stage: select, from: mixtures, maximize: bic}

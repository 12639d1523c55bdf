version: 1
name: align
steps:
  visits: {stage: read, path: ../../../examples/trajectories/data/pbcseq.csv, subject: id}
  halves: {stage: series, data: visits, time: day, unit: day, columns: [albumin, chol], period: half-year}
  subject: {stage: align, data: halves, clusters: 3, starts: 6, iterations: 16, chains: 2, holdout: 0.2}

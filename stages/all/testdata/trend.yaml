version: 1
name: trend

steps:
  visits:
    stage: read
    path: ../../../examples/trajectories/data/pbcseq.csv
    subject: id
  subject: {stage: trend, data: visits, time: day, columns: [bili, chol], by: sex, points: 8}

version: 1
name: join
steps:
  visits: {stage: read, path: ../../../examples/trajectories/data/pbcseq.csv, subject: id}
  means: {stage: aggregate, data: visits, by: [sex, stage], mean: bili}
  subject: {stage: join, data: visits, with: means, by: [sex, stage], suffix: _mean}

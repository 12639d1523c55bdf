version: 1
name: pivot
steps:
  visits: {stage: read, path: ../../../examples/trajectories/data/pbcseq.csv, subject: id}
  long: {stage: pivot, data: visits, to: long, by: day, columns: [bili, chol, platelet], missing: drop}
  subject: {stage: pivot, data: long, repeats: mean}

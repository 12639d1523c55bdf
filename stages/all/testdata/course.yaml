version: 1
name: course
steps:
  visits: {stage: read, path: ../../../examples/trajectories/data/pbcseq.csv, subject: id}
  subject: {stage: course, data: visits, time: day, columns: [bili, albumin, chol, edema, sex], until: 730, log_skew: 1}

version: 1
name: plot
steps:
  visits: {stage: read, path: ../../../examples/trajectories/data/pbcseq.csv, subject: id}
  subject: {stage: plot, kind: density, data: visits, x: bili, color: sex, facet: trt, log: x}

version: 1
name: stack
steps:
  visits: {stage: read, path: ../../../examples/trajectories/data/pbcseq.csv, subject: id}
  treated: {stage: filter, data: visits, where: trt == 1}
  early: {stage: filter, data: visits, where: day < 365}
  subject: {stage: stack, from: {treated: treated, early: early}}

version: 1
name: collect
steps:
  visits:
    stage: read
    path: ../../../examples/trajectories/data/pbcseq.csv
    subject: id
    outcomes: [futime, status]
  early:
    stage: filter
    data: visits
    where: day <= sweep.until
    sweep: {until: [0, 365, 730]}
  subject: {stage: collect, from: early}

version: 1
name: aggregate
steps:
  visits:
    stage: read
    path: ../../../examples/trajectories/data/pbcseq.csv
    subject: id
    outcomes: [futime, status]
  subject:
    stage: aggregate
    data: visits
    order: day
    size: visits
    first: [age, sex, futime, status]
    last: [bili]
    mean: [bili, chol]
    median: [albumin]
    min: [platelet]
    max: [day]
    sum: [ascites]
    count: [chol]
    distinct: [stage]
    mode: [edema]

version: 1
name: filter
steps:
  visits:
    stage: read
    path: ../../../examples/trajectories/data/pbcseq.csv
    subject: id
    outcomes: [futime, status]
  subject:
    stage: filter
    data: visits
    order: day
    where: [sex == "f", chol < 500, subject_count() >= 3, visit() <= 5]

version: 1
steps:
  patients: {stage: read, path: ../../../testdata/pbc.csv, subject: id, outcomes: [time, status]}
  subject:
    stage: glm
    data: patients
    outcome: status == 2
    formula: sex * hepato + ns(age, 3) + log(bili)
    robust: true
    missing: drop

version: 1
name: derive
steps:
  visits:
    stage: read
    path: ../../../examples/trajectories/data/pbcseq.csv
    subject: id
    outcomes: [futime, status]
  subject:
    stage: derive
    data: visits
    order: day
    columns:
      change: log(bili / baseline(bili))
      score: 0.871 * log10(bili) + albumin ** -2.53 + exp(-age / 50)
      chol: carry_forward(chol)
      usual: subject_mean(change)
      gap: day - lag(day)
      age_band: bands(age + elapsed() / 365.25, [40, 60])
      risk: 'bili > 2 and alk.phos > 1500 ? "high" : "low"'

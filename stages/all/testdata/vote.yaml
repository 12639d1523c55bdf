version: 1
steps:
  survey: {stage: read, path: ../../../testdata/nhanes.csv}
  filled: {stage: impute, data: survey, columns: [age, bmi, hyp, chl], iterations: 3, sweep: {imputation: 1..4}}
  subject: {stage: vote, from: filled, column: hyp}

version: 1
steps:
  trial: {stage: read, path: ../../../testdata/lung.csv, outcomes: [time, status]}
  filled: {stage: impute, data: trial, columns: [age, sex, meal.cal, wt.loss], time: time, event: status == 2, iterations: 3, sweep: {imputation: 1..3}}
  risk: {stage: coxph, data: filled, time: time, event: status == 2, covariates: [sex, meal.cal, wt.loss]}
  subject: {stage: pool, from: risk, exponentiate: true}

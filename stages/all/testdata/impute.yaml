version: 1
name: impute
steps:
  boys: {stage: read, path: ../../../testdata/boys.csv}
  subject: {stage: impute, data: boys, iterations: 4}

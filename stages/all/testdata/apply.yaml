version: 1
name: apply
steps:
  patients: {stage: read, path: ../../../testdata/pbc.csv, subject: id}
  training: {stage: filter, data: patients, where: age < 55}
  validation: {stage: filter, data: patients, where: age >= 55}
  filled: {stage: impute, data: training, columns: [sex, bili, chol, copper, platelet], iterations: 4}
  subject: {stage: apply, model: filled.model, data: validation}

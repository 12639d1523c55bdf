version: 1
name: fine-gray

params:
  path: competing-100k.csv

steps:
  patients: {stage: read, path: $(params.path)}
  risk:
    stage: coxph
    data: patients
    time: time
    event: event == 1
    competing: event == 2
    subdistribution: true
    covariates: [x1, x2, x3, x4, x5, x6, x7, x8, x9, x10]

version: 1
steps:
  patients: {stage: read, path: ../../../testdata/pbc.csv, subject: id, outcomes: [time, status]}
  earlier: {stage: filter, data: patients, where: trt == nil}
  later: {stage: filter, data: patients, where: trt != nil}
  base: {stage: coxph, data: earlier, time: time, event: status == 2, competing: status == 1, subdistribution: true, covariates: age, horizon: 1826}
  full: {stage: coxph, data: earlier, time: time, event: status == 2, competing: status == 1, subdistribution: true, formula: age + log(bili), horizon: 1826}
  base-risk: {stage: apply, model: base.model, data: later}
  full-risk: {stage: apply, model: full.model, data: later}
  subject: {stage: evaluate, from: {base: base-risk, full: full-risk}, data: later, time: time, event: status == 2, competing: status == 1}

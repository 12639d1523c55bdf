version: 1
steps:
  patients: {stage: read, path: patients.csv, subject: id}
  scaled: {stage: apply, data: patients, path: model.json}

version: 1
name: formats
seed: 1

params:
  labs: [bili, albumin]

steps:
  patients: {stage: read, path: patients.csv, subject: id}
  scaled: {stage: normalize, data: patients, columns: $(params.labs), method: range}

version: 1
steps:
  patients: {stage: read, path: ../../../testdata/pbc.csv, subject: id}
  subject: {stage: decision-tree, data: patients, by: stage, columns: [age, sex, albumin, bili, platelet, hepato, ascites]}

version: 1
name: consensus

steps:
  patients:
    stage: read
    path: ../../../testdata/pbc.csv
    subject: id
  some: {stage: filter, data: patients, where: age > sweep.cut * 20, sweep: {cut: [1.5, 2, 2.5]}}
  groups: {stage: derive, data: some, columns: {cluster: bili > sweep.cut}}
  subject: {stage: consensus, from: groups}

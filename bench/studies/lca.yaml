version: 1
name: lca

steps:
  rows: {stage: read, path: items-20k.csv}
  classes: {stage: lca, data: rows, classes: 4}

version: 1
name: tasks

steps:
  one: {stage: read, path: one-row.csv}
  doubled:
    stage: derive
    data: one
    columns:
      y: x * $(sweep.i)
    sweep:
      i: 1..1000

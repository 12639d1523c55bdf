version: 1
name: arhmm

steps:
  visits: {stage: read, path: visits-1000-series.csv, subject: id}
  states:
    stage: arhmm
    data: visits
    columns: [x1, x2, x3, x4, x5, x6, x7]
    states: 5
    restarts: 1
    iterations: 50
    tolerance: 0

version: 1
name: align-100k

steps:
  labs: {stage: read, path: series-100k.csv, subject: id}
  quarters: {stage: series, data: labs, time: quarter, unit: quarter, columns: [egfr]}
  fit: {stage: align, data: quarters, clusters: 9, starts: 20, chains: 2, iterations: 1000}

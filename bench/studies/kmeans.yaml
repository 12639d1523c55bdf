version: 1
name: kmeans

steps:
  rows: {stage: read, path: clusters-1m.csv}
  clusters: {stage: kmeans, data: rows, clusters: 8}

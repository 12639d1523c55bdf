version: 1
name: umap-1m

steps:
  cohort: {stage: read, path: cohort-1m.csv}
  scaled: {stage: normalize, data: cohort}
  map: {stage: umap, data: scaled, neighbors: 40, min_dist: 0.25, dimensions: 4, epochs: 200}

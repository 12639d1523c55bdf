version: 1
name: umap

steps:
  cohort: {stage: read, path: cohort-6k.csv}
  scaled: {stage: normalize, data: cohort}
  map: {stage: umap, data: scaled, neighbors: 40, min_dist: 0.25, dimensions: 4, epochs: 500}

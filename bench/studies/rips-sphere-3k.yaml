version: 1
name: rips-sphere-3k

steps:
  cloud: {stage: read, path: sphere-3k.csv}
  holes: {stage: rips, data: cloud, max_dimension: 1}

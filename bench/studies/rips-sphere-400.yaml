version: 1
name: rips-sphere-400

steps:
  cloud: {stage: read, path: sphere-400.csv}
  holes: {stage: rips, data: cloud, max_dimension: 2}

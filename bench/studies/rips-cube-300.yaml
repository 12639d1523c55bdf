version: 1
name: rips-cube-300

steps:
  cloud: {stage: read, path: cube-300.csv}
  holes: {stage: rips, data: cloud, max_dimension: 2}

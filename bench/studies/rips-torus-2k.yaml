version: 1
name: rips-torus-2k

steps:
  cloud: {stage: read, path: torus-2k.csv}
  holes: {stage: rips, data: cloud, max_dimension: 1}

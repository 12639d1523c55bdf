version: 1
name: rips-scores-2k

steps:
  cloud: {stage: read, path: scores-2k.csv}
  holes: {stage: rips, data: cloud, max_dimension: 1}

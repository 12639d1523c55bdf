version: 1
name: rips-blobs-2k

steps:
  cloud: {stage: read, path: blobs-2k.csv}
  holes: {stage: rips, data: cloud, max_dimension: 1}

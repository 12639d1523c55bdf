version: 1
name: jaccard-assign
steps:
  visits: {stage: read, path: ../../../testdata/mapper_pbcseq.csv, subject: id}
  shape:
    stage: mapper
    data: visits
    columns: [age, bili, chol, albumin, alk.phos, ast, platelet, protime]
    lenses: [lens1, lens2]
    metric: cosine
    intervals: 7
    overlap: 0.6
    bins: 8
  regions: {stage: communities, graph: shape}
  tree: {stage: mst, graph: shape, data: visits, time: day, communities: regions}
  subject: {stage: jaccard-assign, trajectories: tree, until: 730}

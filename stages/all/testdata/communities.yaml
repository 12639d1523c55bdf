version: 1
name: communities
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
  subject: {stage: communities, graph: shape}

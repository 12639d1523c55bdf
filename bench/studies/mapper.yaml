version: 1
name: mapper

params:
  features: [x1, x2, x3, x4, x5, x6, x7]

steps:
  visits: {stage: read, path: visits-13k.csv, subject: id}
  lenses:
    stage: lens
    data: visits
    columns: $(params.features)
    metric: cosine
    functions: [svd1, linf-centrality]
  shape:
    stage: mapper
    data: visits
    columns: $(params.features)
    lens: lenses
    metric: cosine
    intervals: 7
    overlap: 0.6
    bins: 10

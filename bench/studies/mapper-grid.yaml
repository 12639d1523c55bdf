version: 1
name: mapper-grid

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
  shapes:
    stage: mapper
    data: visits
    columns: $(params.features)
    lens: lenses
    metric: cosine
    sweep:
      intervals: 6..14
      overlap: [0.4, 0.5, 0.6]
      bins: [8, 10, 12]

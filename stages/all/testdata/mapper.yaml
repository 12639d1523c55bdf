version: 1
name: mapper
seed: 1
steps:
  visits: {stage: read, path: ../../../testdata/mapper_pbcseq.csv, subject: id}
  banded: {stage: derive, data: visits, columns: {period: floor(day / 1500)}}
  subject:
    stage: mapper
    data: banded
    columns: [age, bili, chol, albumin, alk.phos, ast, platelet, protime]
    metric: cosine
    lenses: [lens1, lens2]
    intervals: [10, 6]
    overlap: 0.4
    bins: 6
    resamples: 3
    label: period

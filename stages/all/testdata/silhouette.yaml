version: 1
steps:
  rows: {stage: read, path: ../../../testdata/mapper_pbcseq.csv}
  bands: {stage: derive, data: rows, columns: {period: floor(day / 1000)}}
  subject: {stage: silhouette, data: rows, columns: [age, bili, albumin], groups: bands, by: period}

version: 1
name: lens
steps:
  visits: {stage: read, path: ../../../testdata/mapper_pbcseq.csv, subject: id}
  subject:
    stage: lens
    data: visits
    columns: [age, bili, chol, albumin, alk.phos, ast, platelet, protime]
    metric: cosine
    functions: [svd1, svd2, pca1, mds1, mds2, linf-centrality, mean-distance, density, day]

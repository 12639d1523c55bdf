version: 1
name: silhouette

steps:
  rows: {stage: read, path: embedding-6k.csv}
  labels: {stage: derive, data: rows, columns: {cluster: index % sweep.groups}, sweep: {groups: 2..50}}
  widths: {stage: silhouette, data: rows, columns: [x1, x2, x3, x4], groups: labels}

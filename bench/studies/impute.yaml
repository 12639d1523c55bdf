version: 1
name: impute
seed: 1

params:
  columns: [x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11, x12, x13, x14,
    x15, x16, x17, x18, x19, x20, x21, x22, x23, x24, x25, x26, x27, x28]

steps:
  cohort: {stage: read, path: cohort-6k-gaps.csv}
  filled:
    stage: impute
    data: cohort
    columns: $(params.columns)
    iterations: 50
    sweep:
      imputation: 1..5
  stacked: {stage: collect, from: filled}

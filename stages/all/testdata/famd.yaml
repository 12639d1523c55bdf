version: 1
steps:
  trial: {stage: read, path: ../../../testdata/veteran.csv}
  subject: {stage: famd, data: trial, columns: [karno, diagtime, age, celltype], dimensions: 3}

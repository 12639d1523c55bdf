version: 1
steps:
  rows: {stage: simulate, kind: admissions, subjects: 400}
  subject: {stage: evidence, data: rows, columns: [age, male, cancer, crp, egfr, hb, urea, hco3], resamples: 4}

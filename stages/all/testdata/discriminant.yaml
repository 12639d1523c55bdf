version: 1
steps:
  rows: {stage: simulate, kind: admissions, subjects: 400}
  subject: {stage: discriminant, data: rows, columns: [age, cancer, crp, egfr, hb, urea, hco3], by: frailty}

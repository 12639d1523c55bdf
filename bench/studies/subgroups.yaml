version: 1
params: {size: 6099} # patients in training; each validation cohort has a sixth as many

steps:
  training: {stage: simulate, kind: admissions, subjects: $(params.size)}
  wave1: {stage: simulate, kind: admissions, wave: 1, subjects: $(round(params.size / 6))}
  wave2: {stage: simulate, kind: admissions, wave: 2, subjects: $(round(params.size / 6))}
  found:
    use: subgroups
    training: training
    validation: [wave1, wave2]
    features: [age, male, bmi, frailty, cough, delirium, fever, cancer, cvd, dementia, alt, base_excess, crp, dbp, egfr, fio2, ph, hb,
      hco3, heart_rate, lactate, lymphocytes, nl_ratio, spo2, resp_rate, sbp, temperature, urea]
    event: died
    follow_up: days
    at: 28
    score: bands(age, [50, 60, 70, 80])
